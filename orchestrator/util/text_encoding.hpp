#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "util/byte_source.hpp"

namespace envmatrix {

// Text in UTF-8, UTF-16, UTF-32 or Windows-1252, as UTF-8. ICU tells which, from the first piece.
class Utf8Source : public ByteSource {
 public:
  // A stray byte in UTF-8 is always replaced. In UTF-16 it can shift all that follows.
  enum class OnDamage : uint8_t { replace, refuse };

  // `name` is for the InputError of text that cannot be decoded.
  Utf8Source(ByteSource& bytes, std::string name, OnDamage on_damage);
  ~Utf8Source() override;
  std::string_view next() override;

 private:
  struct Converter;

  ByteSource& bytes_;
  std::string name_;
  OnDamage on_damage_;
  std::unique_ptr<Converter> converter_;
  std::string decoded_;
};

// A whole file, with no byte order mark and with plain line breaks. Throws InputError if it is not
// text.
std::string decode_text(std::string_view bytes, const std::string& name);

}  // namespace envmatrix
