#include "traffic/logins.hpp"

#include <algorithm>

namespace heapsoak::traffic {
namespace {

// Past the end, it gives zeros and empty texts.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken.size() == count ? taken : "";
  }
  std::size_t number(std::size_t width) {
    std::size_t value = 0;
    for (const unsigned char byte : bytes(width)) value = value << 8 | byte;
    return value;
  }
  std::string_view text() { return bytes(number(2)); }
  // Seven bits in each byte, the lowest first.
  std::size_t varying_number() {
    std::size_t value = 0;
    for (std::size_t shift = 0, byte = 0x80; byte >= 0x80 && shift < 28; shift += 7)
      value |= ((byte = number(1)) & 0x7F) << shift;
    return value;
  }

 private:
  std::string_view rest_;
};

std::string_view password_of_postgres(FieldReader message) {
  const std::string_view body = message.bytes(std::max<std::size_t>(4, message.number(4)) - 4);
  return !body.empty() && body.find('\0') == body.size() - 1 ? body.substr(0, body.size() - 1) : "";
}

std::string_view password_of_mqtt(FieldReader packet) {
  constexpr std::size_t has_will = 0x04;
  constexpr std::size_t has_password = 0x40;
  constexpr std::size_t has_user = 0x80;
  packet.varying_number();
  if (const std::string_view name = packet.text(); name != "MQTT" && name != "MQIsdp") return "";
  const bool has_properties = packet.number(1) == 5;
  const std::size_t flags = packet.number(1);
  packet.number(2);  // the keep-alive
  if (has_properties) packet.bytes(packet.varying_number());
  packet.text();  // the client's id
  if ((flags & has_will) != 0) {
    if (has_properties) packet.bytes(packet.varying_number());
    packet.text();  // its topic
    packet.text();  // and its payload
  }
  if ((flags & has_user) != 0) packet.text();
  return (flags & has_password) != 0 ? packet.text() : "";
}

}  // namespace

std::string password_in(std::string_view turn) {
  if (turn.starts_with('p')) return std::string(password_of_postgres(FieldReader(turn.substr(1))));
  return std::string(turn.starts_with('\x10') ? password_of_mqtt(FieldReader(turn.substr(1))) : "");
}

}  // namespace heapsoak::traffic
