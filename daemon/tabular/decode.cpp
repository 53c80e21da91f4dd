#include "tabular/decode.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>
#include <unicode/unistr.h>

#include "base/error.hpp"

namespace heapsoak {
namespace {

void write_undecodable(const void*, UConverterToUnicodeArgs* output, const char*, std::int32_t,
                       UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(output, u"\uFFFF", 1, 0, status);
}

}  // namespace

std::string decode_text(std::string_view bytes, const std::string& encoding) {
  const auto size = static_cast<std::int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
  const icu::LocalUConverterPointer converter(
      ucnv_open(marked != nullptr ? marked : encoding.c_str(), &status));
  if (U_FAILURE(status))
    fail("the encoding '{}' is unknown; try windows-1252, shift_jis or utf-16le", encoding);
  ucnv_setToUCallBack(converter.getAlias(), write_undecodable, nullptr, nullptr, nullptr, &status);
  std::string text;
  icu::UnicodeString(bytes.data() + mark, size - mark, converter.getAlias(), status).toUTF8String(text);
  if (U_FAILURE(status)) fail("it cannot be decoded: {}", u_errorName(status));
  return text;
}

}  // namespace heapsoak
