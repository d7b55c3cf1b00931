#include "facts/symptoms.hpp"

#include "facts/table.hpp"

namespace envmatrix::facts {

const Strings& all_names(Symptom /*any*/) {
  static const Strings all =
      read_table("symptoms.tsv", [](const Row& row) { return row.text("name"); });
  return all;
}

const SymptomMeaning& meaning_of(Symptom symptom) {
  static const std::vector<SymptomMeaning> all = read_table("symptoms.tsv", [](const Row& row) {
    const auto cause = row.word<Cause>("cause");
    return SymptomMeaning{
        {Rule::error_signature, cause, Severity::fail, row.word<SubjectKind>("subject_kind"),
         row.text("subject"), row.text("detail"), row.text("fix")},
        row.word<Cause>("in_builtin_check", cause),
        row.word<Cause>("in_matrix_check", cause),
        row.words<Cause>("explained_by")};
  });
  return all.at(static_cast<size_t>(symptom));
}

}  // namespace envmatrix::facts
