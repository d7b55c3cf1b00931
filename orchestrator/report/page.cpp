#include "report/page.hpp"

#include "util/display.hpp"

namespace envmatrix::report {

const char* Page::style_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::pass:
      return "32";
    case Verdict::warn:
      return "33";
    case Verdict::fail:
      return "1;31";
    case Verdict::error:
      return "1;35";
    default:
      return nullptr;
  }
}

std::string Page::styled(const std::string& text, const char* style) const {
  return colour_ == Colour::on && style != nullptr && !text.empty()
             ? std::string("\x1B[") + style + "m" + text + "\x1B[0m"
             : text;
}

void Page::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void Page::hang(std::string start, size_t start_width, const Piece& rest) {
  Strings lines = wrapped(printable(rest.text), width - std::min(start_width, width - 8));
  if (lines.empty()) {
    start.resize(start.find_last_not_of(' ') + 1);
    lines = {""};
  }
  for (const std::string& line : lines) {
    text_ += start + styled(line, rest.style) + "\n";
    start.assign(start_width, ' ');
  }
}

void Page::paragraph(size_t indent, const Piece& label, std::string_view text) {
  hang(std::string(indent, ' ') + styled(label.text, label.style),
       indent + display_width(label.text), {std::string(text)});
}

void Page::verbatim(size_t indent, std::string_view text) {
  text_ += std::string(indent, ' ') + one_line(text) + "\n";
}

void Page::remedy(size_t indent, const std::string& label, const Remedy& remedy) {
  if (remedy.empty()) return;
  paragraph(indent, {label, bold}, remedy.sentences());
  if (!remedy.command().empty()) verbatim(indent + label.size() + 2, remedy.command());
}

void Page::heading(std::string_view text) {
  gap();
  hang("", 0, {std::string(text), bold});
}

void Page::table(size_t indent, const std::vector<Row>& rows) {
  std::vector<size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(one_line(row[i].text)));
  }
  for (const Row& row : rows) {
    std::string start(indent, ' ');
    size_t used = indent;
    for (size_t i = 0; i + 1 < row.size(); ++i) {
      const std::string text = one_line(row[i].text);
      start += styled(text, row[i].style) + std::string(widths[i] - display_width(text) + 2, ' ');
      used += widths[i] + 2;
    }
    if (!row.empty()) hang(start, used, row.back());
  }
}

}  // namespace envmatrix::report
