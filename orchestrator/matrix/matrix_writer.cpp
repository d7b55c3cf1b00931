#include "matrix/matrix_writer.hpp"

#include <yaml-cpp/emitter.h>

#include "util/display.hpp"

namespace envmatrix::matrix {
namespace {

void emit_text(YAML::Emitter& out, const std::string& text) {
  out << YAML::DoubleQuoted << replace_all(text, "${", "$${");
}

}  // namespace

MatrixWriter::MatrixWriter(const std::string& heading) : out_(std::make_unique<YAML::Emitter>()) {
  *out_ << YAML::Comment(heading) << YAML::BeginMap;
}

MatrixWriter::~MatrixWriter() = default;

void MatrixWriter::open_map(const std::string& key) {
  if (!key.empty()) *out_ << key;
  *out_ << YAML::BeginMap;
}

void MatrixWriter::add_inline_map(const std::string& key, const Values& values) {
  if (!key.empty()) *out_ << key;
  *out_ << YAML::Flow << YAML::BeginMap;
  for (const auto& [name, value] : values) add(name, value);
  *out_ << YAML::EndMap;
}

void MatrixWriter::open_list(const std::string& key) { *out_ << key << YAML::BeginSeq; }

void MatrixWriter::close_map() { *out_ << YAML::EndMap; }

void MatrixWriter::close_list() { *out_ << YAML::EndSeq; }

void MatrixWriter::add(const std::string& key, const std::string& value) {
  if (!value.empty()) emit_text(*out_ << key, value);
}

void MatrixWriter::add(const std::string& key, const Strings& values, Layout layout) {
  if (values.empty()) return;
  *out_ << key << (layout == Layout::one_line ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
  for (const std::string& value : values) emit_text(*out_, value);
  *out_ << YAML::EndSeq;
}

void MatrixWriter::comment(const std::string& text) {
  *out_ << YAML::Newline << YAML::Comment(printable(text));
}

std::string MatrixWriter::finish() {
  close_map();
  return std::string(out_->c_str()) + "\n";
}

}  // namespace envmatrix::matrix
