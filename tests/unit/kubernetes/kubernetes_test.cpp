#include "expectations.hpp"
#include "facts/gpu_names.hpp"
#include "kubernetes/pod_state.hpp"
#include "oci/sif_image.hpp"
#include "runners/job_manifest.hpp"
#include "util/json.hpp"
#include "util/platform.hpp"

namespace envmatrix::kubernetes {
namespace {

Json node(Labels labels, const Labels& allocatable, const Json& spec = {}) {
  labels["kubernetes.io/arch"] = host_architecture();
  return {{"metadata", {{"name", "n"}, {"labels", labels}}},
          {"spec", spec},
          {"status", {{"allocatable", allocatable}}}};
}

NodeSurvey survey_of(const std::vector<Json>& nodes, const ClusterSettings& settings = {}) {
  NodeSurvey survey;
  survey_nodes(dump_json({{"items", nodes}}), settings, survey);
  return survey;
}

TEST(Nodes, ProductLabelsMatchTheNamesThatPeopleType) {
  const Labels targets = {{"Tesla-V100-SXM2-16GB", "V100"},
                          {"NVIDIA-GeForce-RTX-3060", "RTX 3060"},
                          {"Tesla-T4-SHARED", "T4"},
                          {"NVIDIA-A100-SXM4-40GB-MIG-1g.5gb", "A100"},
                          {"NVIDIA-RTX-6000-Ada-Generation", "RTX 6000 Ada"},
                          {"NVIDIA-H100-80GB-HBM3", "sm_90"}};
  for (const auto& [product, target] : targets) {
    const NodeSurvey survey =
        survey_of({node({{"nvidia.com/gpu.product", product}}, {{"nvidia.com/gpu", "1"}})});
    EXPECT_TRUE(facts::matches(facts::parse_target(target), survey.pools.at(0).device)) << product;
  }
}

TEST(Nodes, AlikeGpusArePooledAndMigProfilesAreNot) {
  const Json mixed = node({{"nvidia.com/gpu.product", "NVIDIA-A100-SXM4-40GB"},
                           {"nvidia.com/mig-1g.5gb.product", "NVIDIA-A100-SXM4-40GB-MIG-1g.5gb"},
                           {"nvidia.com/cuda.driver.major", "535"},
                           {"nvidia.com/cuda.driver.minor", "104"},
                           {"nvidia.com/cuda.driver.rev", "05"}},
                          {{"nvidia.com/gpu", "3"}, {"nvidia.com/mig-1g.5gb", "7"}});
  const std::vector<GpuPool> pools = survey_of({mixed, mixed}).pools;
  ASSERT_EQ(pools.size(), 2U);
  EXPECT_EQ(pools[0].count, 6U);
  EXPECT_EQ(pools[0].device.driver, Version("535.104.05"));
  EXPECT_EQ(pools[0].selector.at("nvidia.com/cuda.driver.rev"), "05");
  EXPECT_EQ(pools[1].resource, "nvidia.com/mig-1g.5gb");
}

TEST(Nodes, ThoseThatNoPodCouldUseAreNamed) {
  const Labels t4 = {{"nvidia.com/gpu.product", "Tesla-T4"}};
  const Labels one = {{"nvidia.com/gpu", "1"}};
  const Json tainted = node(t4, one, parse_json(R"({"taints": [{"key": "team", "value": "a"}]})"));
  EXPECT_THAT(
      survey_of({tainted, node({}, one), node(t4, one, {{"unschedulable", true}})}).passed_over,
      testing::ElementsAre(testing::HasSubstr("taint team"), testing::HasSubstr("labels"),
                           testing::HasSubstr("cordoned")));
  EXPECT_EQ(survey_of({tainted}, {.tolerations = {{"team", "b"}}}).pools.size(), 0U);
  EXPECT_EQ(survey_of({tainted}, {.tolerations = {{"team", "a"}}}).pools.size(), 1U);
}

TEST(Nodes, ATimeSlicedCardCountsOnceAndOneThatIsDownIsKnown) {
  const Labels t4 = {{"nvidia.com/gpu.product", "Tesla-T4-SHARED"},
                     {"nvidia.com/gpu.replicas", "4"}};
  EXPECT_EQ(survey_of({node(t4, {{"nvidia.com/gpu", "8"}})}).pools.at(0).count, 2U);
  const Json silent = parse_json(R"({"taints": [{"key": "node.kubernetes.io/unreachable"}]})");
  const NodeSurvey survey = survey_of({node(t4, {{"nvidia.com/gpu", "0"}}, silent)});
  EXPECT_EQ(survey.pools.size(), 0U);
  EXPECT_EQ(survey.down.at(0).device.name, "Tesla T4");
}

TEST(Pods, OneThatTheNodeEvictedIsNotOneThatFailed) {
  const std::string ended = R"("conditions": [{"type": "PodScheduled", "status": "True"}],
    "containerStatuses": [{"name": "envmatrix", "state": {"terminated": {"exitCode": 137}}}]}}]})";
  EXPECT_EQ(pod_state(R"({"items": [{"status": {)" + ended).phase, PodState::Phase::ended);
  EXPECT_EQ(pod_state(R"({"items": [{"status": {"reason": "Evicted", )" + ended).phase,
            PodState::Phase::evicted);
}

TEST(Jobs, EveryPartFitsInAConfigMap) {
  runners::PlannedCheck check = {"big", {}, {}};
  check.attachments["big"] = std::string(3'000'000, 'x');
  for (const std::string& part : runners::job_parts({check}))
    EXPECT_LT(part.size(), 1024U * 1024 - 1024);
  check.attachments["big"].resize(30'000'000);
  EXPECT_THROW(runners::job_parts({check}), FixableError);
}

TEST(Sif, VariablesAreReadWithoutRunningTheScript) {
  Variables env = {{"PATH", "/bin"}};
  oci::add_assignments(R"(#!/bin/sh
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:-"/opt/a b"}"
  PATH=/opt/conda/bin:$PATH
export NAME='$PATH'
)",
                       env);
  EXPECT_EQ(env, (Variables{{"LD_LIBRARY_PATH", "/opt/a b"},
                            {"PATH", "/opt/conda/bin:/bin"},
                            {"NAME", "$PATH"}}));
}

TEST(Nodes, ACloudsOwnLabelsNameTheGpu) {
  const std::string type = "node.kubernetes.io/instance-type";
  const std::string accelerator = "cloud.google.com/gke-accelerator";
  const std::tuple<std::string, std::string, std::string> rows[] = {
      {accelerator, "nvidia-tesla-t4", "T4"},
      {accelerator, "nvidia-l4", "L4"},
      {accelerator, "nvidia-a100-80gb", "A100 80GB"},
      {accelerator, "nvidia-h100-80gb", "H100"},
      {accelerator, "nvidia-h200-141gb", "H200"},
      {accelerator, "nvidia-b200", "B200"},
      {accelerator, "nvidia-rtx-pro-6000", "RTX PRO 6000"},
      {type, "g4dn.xlarge", "T4"},
      {type, "g5.2xlarge", "A10G"},
      {type, "g6e.xlarge", "L40S"},
      {type, "p4d.24xlarge", "A100 40GB"},
      {type, "p6-b200.48xlarge", "B200"},
      {type, "Standard_NC4as_T4_v3", "T4"},
      {type, "Standard_NC6s_v3", "V100"},
      {type, "Standard_NC24ads_A100_v4", "A100"},
      {type, "Standard_NV36ads_A10_v5", "A10"},
      {"karpenter.k8s.aws/instance-gpu-name", "l40s", "L40S"}};
  for (const auto& [label, value, target] : rows) {
    const NodeSurvey survey = survey_of({node({{label, value}}, {{"nvidia.com/gpu", "1"}})});
    ASSERT_EQ(survey.pools.size(), 1U) << value;
    EXPECT_TRUE(facts::matches(facts::parse_target(target), survey.pools[0].device)) << value;
    EXPECT_EQ(survey.pools[0].selector.at(label), value);
  }
  EXPECT_THAT(survey_of({node({{type, "z9.large"}}, {{"nvidia.com/gpu", "1"}})}).pools, IsEmpty());
}

}  // namespace
}  // namespace envmatrix::kubernetes
