#pragma once

#include <string>
#include <string_view>
#include <vector>

// Finds passwords and their like in what users have typed, so that they are neither stored nor shown.
namespace heapsoak {

inline constexpr std::string_view secret_mask = "***";

// True of such names as "PGPASSWORD", "--api-key" and "authToken", and not of "max_tokens".
bool names_secret(std::string_view name);

// For any message, since it takes no word for a name.
std::string mask_url_passwords(std::string_view text);

// Also what follows a secret's name, as in "--token x", "password=x" and "Authorization: Bearer x". The
// values are added to `found`, if that is given.
std::string mask_secrets(std::string_view text, std::vector<std::string>* found = nullptr);
std::vector<std::string> mask_secrets(const std::vector<std::string>& words,
                                      std::vector<std::string>* found = nullptr);

// Masks known values in what a program prints.
class SecretFilter {
 public:
  // Very short ones are left out, since any text holds them.
  explicit SecretFilter(std::vector<std::string> secrets);

  std::string mask(std::string text) const;
  // For a stream. What could be the start of a secret is held back, until the next call or `rest`.
  std::string pass(std::string_view bytes);
  std::string rest();

 private:
  std::vector<std::string> secrets_;  // the longest first
  std::string held_;
};

}  // namespace heapsoak
