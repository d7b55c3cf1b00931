#include "expectations.hpp"
#include "model/report_json.hpp"

namespace envmatrix {
namespace {

TEST(Remedy, IsItsSentencesAndThenOneCommand) {
  const Remedy remedy = Remedy(UpdateDriver{Version("570")})
                            .then(ChangePython{"3.9"})
                            .then(InstallBuild{"torch 2.8.0", {.pip = {"torch==2.8.0"}}});
  EXPECT_EQ(remedy.text(),
            "Update the driver to 570 or newer. Move to Python 3.9. Install torch 2.8.0:\npip "
            "install torch==2.8.0");
  EXPECT_EQ(Remedy::from_text(remedy.text()).command(), "pip install torch==2.8.0");
}

TEST(Remedy, AnyStoredFixReadsBackAsItWasWritten) {
  for (const char* text : {"", "Reboot.", "Run:\nls", "One.\nTwo.", "Run:\n", ":\n:\nx"})
    EXPECT_EQ(Remedy::from_text(text).text(), text);
}

TEST(Finding, KeepsItsRuleAndEvidenceInJson) {
  CellResult cell;
  cell.findings = {{Rule::known_fault,
                    Cause::gpu_too_new,
                    Severity::fail,
                    SubjectKind::toolkit,
                    "CUDA 9.0",
                    "It stalls.",
                    PinPackage{"a", "1"},
                    {},
                    false,
                    KeepDriver(),
                    {{"a line"}, {"sm_70"}, {"cublas"}, "a report"}}};
  EXPECT_EQ(cell_from(cell_json(cell)).findings, cell.findings);
}

}  // namespace
}  // namespace envmatrix
