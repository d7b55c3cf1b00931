#include "run/secrets.hpp"

#include <re2/re2.h>

#include "util/encoding.hpp"

namespace envmatrix::run {

Secrets::Secrets(const Environment& environment) {
  static const RE2 secret_name(
      R"((?i)token(_|$)|secret|passw|credential|(api|access|private|license)_?key|(^|_)(pass|pwd|auth)(_|$))");
  constexpr size_t shortest = 6;  // "false" is a switch
  const auto collect = [&](const std::map<std::string, std::string>& variables) {
    for (const auto& [name, value] : variables) {
      if (value.size() >= shortest && RE2::PartialMatch(name, secret_name))
        secrets_.push_back(value);
    }
  };
  collect(environment.env);
  if (environment.build) collect(environment.build->args);
}

void Secrets::hide(std::string& text) const {
  for (const std::string& secret : secrets_) text = replace_all(std::move(text), secret, "****");
  if (contains(text, "://")) text = without_credentials(std::move(text));
}

Values Secrets::hidden(const Values& values) const {
  Values shown;
  for (auto [name, value] : values) {
    for (const std::string& secret : secrets_)
      value = replace_all(std::move(value), secret, "****" + sha256_of(secret).substr(0, 4));
    hide(value);
    shown.set(name, value);
  }
  return shown;
}

void Secrets::hide(CellResult& result) const {
  for (Finding& finding : result.findings) {
    hide(finding.subject);
    hide(finding.detail);
    for (Remedy* remedy : {&finding.fix, &finding.second_fix}) {
      std::string text = remedy->text();
      hide(text);
      if (text != remedy->text()) *remedy = Remedy::from_text(text);
    }
  }
  for (CheckResult& check : result.checks) {
    for (std::string* text : {&check.name, &check.detail, &check.log}) hide(*text);
  }
  for (auto& [name, value] : result.variables) hide(value);
  result.values = hidden(result.values);
}

}  // namespace envmatrix::run
