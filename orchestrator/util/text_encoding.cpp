#include "util/text_encoding.hpp"

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

#include <array>

#include "util/error.hpp"
#include "util/text.hpp"

namespace envmatrix {
namespace {

[[noreturn]] void refuse_text(const std::string& name) {
  throw InputError(name + " is not a text file in UTF-8, UTF-16 or Windows-1252");
}

// Only ICU's word on Unicode is taken. Among the legacy code pages it guesses by language, which a
// matrix or a list of packages does not have: it reads "café" as Central European.
std::string encoding_of(std::string_view start) {
  constexpr int mere_possibility = 25;
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
  start = start.substr(0, size_t{4} << 20U);
  ucsdet_setText(detector.getAlias(), start.data(), static_cast<int32_t>(start.size()), &status);
  int32_t count = 0;
  const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  for (int32_t i = 0; i < count; ++i) {
    std::string name = ucsdet_getName(matches[i], &status);
    const bool likely = ucsdet_getConfidence(matches[i], &status) > mere_possibility;
    if (name == "UTF-8" || (name.starts_with("UTF-") && likely)) return name;
  }
  return "windows-1252";
}

}  // namespace

struct Utf8Source::Converter {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer from;
  icu::LocalUConverterPointer to;
  std::array<UChar, 4096> pivot = {};
  UChar* pivot_start = pivot.data();
  UChar* pivot_end = pivot.data();

  Converter(const std::string& encoding, OnDamage on_damage)
      : from(ucnv_open(encoding.c_str(), &status)), to(ucnv_open("UTF-8", &status)) {
    if (U_FAILURE(status) || on_damage == OnDamage::replace ||
        ucnv_getMinCharSize(from.getAlias()) == 1)
      return;
    ucnv_setToUCallBack(from.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
  }
};

Utf8Source::Utf8Source(ByteSource& bytes, std::string name, OnDamage on_damage)
    : bytes_(bytes), name_(std::move(name)), on_damage_(on_damage) {}

Utf8Source::~Utf8Source() = default;

std::string_view Utf8Source::next() {
  for (;;) {
    std::string_view piece = bytes_.next();
    const bool last = piece.empty();
    if (last) piece = "";  // ICU takes no null pointer
    if (!converter_) converter_ = std::make_unique<Converter>(encoding_of(piece), on_damage_);
    Converter& icu = *converter_;
    decoded_.resize(std::max(decoded_.size(), (piece.size() + 8) * 3));
    const char* in = piece.data();
    char* out = decoded_.data();
    ucnv_convertEx(icu.to.getAlias(), icu.from.getAlias(), &out, out + decoded_.size(), &in,
                   in + piece.size(), icu.pivot.data(), &icu.pivot_start, &icu.pivot_end,
                   icu.pivot.data() + icu.pivot.size(), static_cast<UBool>(false),
                   static_cast<UBool>(last), &icu.status);
    if (U_FAILURE(icu.status)) refuse_text(name_);
    if (last || out != decoded_.data()) return {decoded_.data(), out};
  }
}

std::string decode_text(std::string_view bytes, const std::string& name) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  MemorySource source(bytes);
  std::string text = Utf8Source(source, name, Utf8Source::OnDamage::refuse).read_all();
  if (text.find('\0') != std::string::npos) refuse_text(name);
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return replace_all(replace_all(std::move(text), "\r\n", "\n"), "\r", "\n");
}

}  // namespace envmatrix
