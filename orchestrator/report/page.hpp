#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/result.hpp"

namespace envmatrix::report {

enum class Colour : uint8_t { off, on };
enum class Detail : uint8_t { usual, all };

// Text for a terminal, 100 columns wide. Whatever is put on it is made printable first.
class Page {
 public:
  static constexpr size_t width = 100;

  struct Piece {
    std::string text;
    const char* style = nullptr;  // SGR codes
  };
  using Row = std::vector<Piece>;

  explicit Page(Colour colour) : colour_(colour) {}

  // An empty line, unless the page is empty or ends in one.
  void gap();

  // Wrapped. The first line starts with `label`, and the others line up under the text.
  void paragraph(size_t indent, const Piece& label, std::string_view text);
  // On one line, however long: a command has to survive being copied.
  void verbatim(size_t indent, std::string_view text);
  // Its sentences, and below them its command.
  void remedy(size_t indent, const std::string& label, const Remedy& remedy);
  void heading(std::string_view text);

  // In columns as wide as their contents. The last column wraps.
  void table(size_t indent, const std::vector<Row>& rows);

  const std::string& text() const { return text_; }

  static constexpr const char* bold = "1";
  static constexpr const char* faint = "2";
  static const char* style_of(Verdict verdict);

 private:
  std::string styled(const std::string& text, const char* style) const;
  void hang(std::string start, size_t start_width, const Piece& rest);

  Colour colour_;
  std::string text_;
};

}  // namespace envmatrix::report
