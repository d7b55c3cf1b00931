#include "verdict/requirement.hpp"

#include <set>

#include "util/text.hpp"

namespace envmatrix::verdict {
namespace {

std::optional<bool> compare(std::string_view operation, std::strong_ordering order) {
  if (operation == "=") return order == 0;
  if (operation == "!=") return order != 0;
  if (operation == "<") return order < 0;
  if (operation == "<=") return order <= 0;
  if (operation == ">") return order > 0;
  if (operation == ">=") return order >= 0;
  return std::nullopt;
}

// Nothing for a term that the toolkit calls invalid.
std::optional<bool> evaluate_term(std::string_view term, const RequirementFacts& facts,
                                  std::string_view brand) {
  constexpr std::string_view operators = "<>=!";
  const size_t start = term.find_first_of(operators);
  const size_t end = term.find_first_not_of(operators, start);
  if (start == 0 || end == std::string_view::npos) return std::nullopt;
  const std::string key = lower(term.substr(0, start));
  const std::string_view operation = term.substr(start, end - start);
  const std::string_view value = term.substr(end);
  if (key == "brand") {
    if (operation != "=" && operation != "!=") return std::nullopt;
    return (lower(value) == brand) == (operation == "=");
  }
  const std::optional<Version> wanted = Version::parse(value);
  if (!wanted) return std::nullopt;
  if (key == "cuda") return compare(operation, facts.cuda <=> *wanted);
  if (key == "driver") return compare(operation, facts.driver <=> *wanted);
  if (key == "arch")
    return compare(operation, Version(facts.gpu.major(), facts.gpu.minor()) <=> *wanted);
  return std::nullopt;
}

// Left to right and stopping early, as the toolkit does: only a term that is reached can be
// invalid.
Requirement evaluate_for(std::string_view expression, const RequirementFacts& facts,
                         std::string_view brand) {
  const Strings alternatives = split(expression, ' ');
  for (const std::string& alternative : alternatives) {
    bool holds = true;
    for (const std::string& term : split(alternative, ',')) {
      const std::optional<bool> result = evaluate_term(term, facts, brand);
      if (!result) return Requirement::invalid;
      holds = *result;
      if (!holds) break;
    }
    if (holds) return Requirement::met;
  }
  return alternatives.empty() ? Requirement::met : Requirement::not_met;
}

}  // namespace

Requirement evaluate_requirement(std::string_view expression, const RequirementFacts& facts) {
  std::set<Requirement> outcomes;
  for (const std::string_view brand : facts.brands)
    outcomes.insert(evaluate_for(expression, facts, brand));
  if (outcomes.size() == 1) return *outcomes.begin();
  return outcomes.contains(Requirement::met) ? Requirement::depends_on_brand : Requirement::not_met;
}

std::vector<std::string_view> possible_brands(const Gpu& gpu) {
  const std::string model = lower(gpu.model);
  if (contains(model, "titan")) return {"titan", "titanrtx", "geforce"};
  if (contains(model, "geforce")) return {"geforce", "geforcertx"};
  if (contains(model, "quadro")) return {"quadro", "quadrortx"};
  if (contains(model, "rtx")) return {"nvidiartx", "quadrortx"};
  // From Turing on, data-centre parts report either, by driver.
  if (contains(model, "tesla") && gpu.capability.number < 75) return {"tesla"};
  if (!model.empty()) return {"tesla", "nvidia"};
  return {"tesla",     "nvidia",    "geforce", "geforcertx", "quadro",
          "quadrortx", "nvidiartx", "titan",   "titanrtx"};
}

}  // namespace envmatrix::verdict
