#include "util/text_encoding.hpp"
#include "expectations.hpp"
#include "util/display.hpp"

namespace envmatrix {
namespace {

std::string as_utf16(const std::u16string& text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const std::string pair = {static_cast<char>(unit & 0xFFU), static_cast<char>(unit >> 8U)};
    bytes.append(pair.rbegin(), pair.rend());
    if (!big_endian) std::swap(bytes[bytes.size() - 2], bytes.back());
  }
  return bytes;
}

TEST(TextEncoding, ReadsWhatEditorsSave) {
  const std::string text = "# café\ntorch==2.1\n";
  EXPECT_EQ(decode_text(text, "f"), text);
  EXPECT_EQ(decode_text("\xEF\xBB\xBF# café\r\ntorch==2.1\r", "f"), text);
  EXPECT_EQ(decode_text("# caf\xE9\ntorch==2.1\n", "f"), text);
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(decode_text(as_utf16(u"\uFEFF# café\r\ntorch==2.1\r\n", big_endian), "f"), text);
    EXPECT_EQ(decode_text(as_utf16(u"# café\ntorch==2.1\n", big_endian), "f"), text);
  }
  EXPECT_EQ(decode_text("", "f"), "");
}

TEST(TextEncoding, OneAccentInEnglishProseIsStillUtf8) {
  const std::string text =
      "# this is the one that the team is to use in the end, and it is for São Paulo\n";
  EXPECT_EQ(decode_text(text, "f"), text);
}

TEST(TextEncoding, WhatCannotBeDecodedIsAnErrorAndNeverEmpty) {
  for (const std::string& bytes :
       {as_utf16(u"\uFEFFtorch", false) + "x", as_utf16(u"\uFEFFa\xD800 b", false),
        std::string("a\0\1\2\3", 5)})
    EXPECT_THAT(refusal([&] { return decode_text(bytes, "my.txt"); }),
                StartsWith("my.txt is not a text file"));
}

TEST(Display, WidthsAreUnicodes) {
  EXPECT_EQ(display_width("显卡 e\u0301"), 6);
  EXPECT_EQ(display_width("\uFF21\u200B\U0001D400"), 3);
}

TEST(Display, WrappingBreaksNoPathAndNoCommandInBackticks) {
  EXPECT_THAT(wrapped("see /a/very/long/path now", 10),
              ElementsAre("see", "/a/very/long/path", "now"));
  EXPECT_THAT(wrapped("then run `pip list -v` here", 16),
              ElementsAre("then run", "`pip list -v`", "here"));
}

}  // namespace
}  // namespace envmatrix
