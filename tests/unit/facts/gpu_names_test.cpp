#include "facts/gpu_names.hpp"

#include "expectations.hpp"

namespace envmatrix::facts {
namespace {

TEST(GpuNames, AreReadAsPeopleAndDriversWriteThem) {
  const std::pair<const char*, int> names[] = {
      {"rtx3060", 86},
      {"NVIDIA GeForce RTX 3060 Laptop GPU", 86},
      {"1080Ti", 61},
      {"gtx 1080 ti", 61},
      {"Tesla-V100-SXM2-16GB", 70},
      {"V100S", 70},
      {"sm_86", 86},
      {"8.6", 86},
      {"sm_90a", 90},
      {"12.0", 120},
      {"A10", 86},
      {"A10G", 86},
      {"A100", 80},
      {"A1000", 86},
      {"A30", 80},
      {"A40", 86},
      {"A2", 86},
      {"A800", 80},
      {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80},
      {"NVIDIA A100 80GB PCIe", 80},
      {"NVIDIA H100 80GB HBM3", 90},
      {"H100 NVL", 90},
      {"H200", 90},
      {"NVIDIA GH200 480GB", 90},
      {"H20", 90},
      {"L4", 89},
      {"L40S", 89},
      {"B200", 100},
      {"GB200", 100},
      {"B300", 103},
      {"GB10", 121},
      {"T4", 75},
      {"Tesla K80", 37},
      {"K40", 35},
      {"Tesla K40c", 35},
      {"K20", 35},
      {"P100", 60},
      {"P40", 61},
      {"M60", 52},
      {"GTX 480", 20},
      {"GTX 680", 30},
      {"Quadro RTX 6000", 75},
      {"RTX A6000", 86},
      {"A6000", 86},
      {"RTX 6000 Ada Generation", 89},
      {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition", 120},
      {"RTX PRO 6000", 120},
      {"TITAN V", 70},
      {"TITAN Xp", 61},
      {"GeForce GTX TITAN X", 52},
      {"TITAN X (Pascal)", 61},
      {"Titan RTX", 75},
      {"GeForce RTX 2080 with Max-Q Design", 75},
      {"GTX 1660 SUPER", 75},
      {"RTX 2050", 86},
      {"MX450", 75},
      {"RTX 4070 Ti SUPER", 89},
      {"4090", 89},
      {"RTX 4090 D", 89},
      {"RTX 5090", 120},
      {"RTX 5070 Ti Laptop GPU", 120},
      {"Jetson Nano", 53},
      {"Jetson TX2", 62},
      {"Jetson AGX Xavier", 72},
      {"Jetson Orin Nano", 87},
      {"Orin", 87},
      {"Jetson Thor", 110},
      {"  v100 ", 70},
      {"GRID V100-16Q", 70},
      {"Quadro P1000", 61},
      {"Quadro K2200", 50},
      {"GeForce 940MX", 50},
      {"GTX 750 Ti", 50},
      {"Tesla P100-PCIE-16GB", 60}};
  for (const auto& [name, capability] : names) {
    int found = 0;
    const std::string error_message =
        refusal([&, text = name] { found = parse_gpu(text).capability.number; });
    EXPECT_EQ(found, capability) << name << ": " << error_message;
  }
}

TEST(GpuNames, EveryListedNameIsAcceptedOrCalledAmbiguous) {
  for (const Gpu& gpu : known_gpus()) {
    try {
      EXPECT_EQ(parse_gpu(gpu.name).capability, gpu.capability) << gpu.name;
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr(gpu.name + " (" + gpu.capability.sm() + ")"));
    }
  }
}

TEST(GpuNames, AnAmbiguousNameIsRefusedWithItsCandidates) {
  EXPECT_THAT(refusal([] { parse_gpu("RTX 6000"); }),
              AllOf(HasSubstr("Quadro RTX 6000 (sm_75)"), HasSubstr("RTX A6000 (sm_86)"),
                    HasSubstr("RTX 6000 Ada (sm_89)"), HasSubstr("sm_120")));
}

TEST(GpuNames, ASlipGetsASuggestion) {
  EXPECT_THAT(refusal([] { parse_gpu("RTX 30600"); }), HasSubstr("Did you mean \"RTX 3060\"?"));
}

TEST(GpuNames, WhatIsNoGpuIsRefused) {
  for (const char* name : {"", "RTX", "NVIDIA", "Tesla", "Radeon RX 580", "sm_99", "4.5", "MI300X"})
    EXPECT_THROW(parse_gpu(name), InputError) << name;
}

TEST(GpuNames, ACudaVersionIsNotTakenForADriver) {
  EXPECT_EQ(parse_target("A100@470.82.01").driver->text(), "470.82.01");
  EXPECT_THAT(refusal([] { parse_target("A100@12.4"); }), HasSubstr("not a driver version"));
}

TEST(GpuNames, AGeneralNameMatchesItsVariantsButNoOtherModel) {
  const Device laptop = {
      "NVIDIA GeForce RTX 3060 Laptop GPU", "", 0, {86}, Version("535.104.05"), {}};
  const Device slice = {"NVIDIA A100-SXM4-40GB MIG 1g.5gb", "", 0, {80}, Version("470.82.01"), {}};
  for (const char* target : {"RTX 3060", "sm_86", "local", "rtx3060@535", "RTX 3060 Laptop"})
    EXPECT_TRUE(matches(parse_target(target), laptop)) << target;
  for (const char* target :
       {"RTX 3060 Ti", "RTX 3090", "sm_80", "RTX 3060@550", "RTX 3060@535.54.03"})
    EXPECT_FALSE(matches(parse_target(target), laptop)) << target;
  EXPECT_TRUE(matches(parse_target("A100"), slice));
  EXPECT_FALSE(matches(parse_target("A100 80GB"), slice));
  EXPECT_FALSE(matches(parse_target("A30"), slice));
}

TEST(GpuNames, ACountOrAKitIsNoPartOfTheName) {
  for (const char* name : {"8xH100", "8x H100", "8 x NVIDIA H100", "H100 x8", "h100:8", "2×H100"})
    EXPECT_EQ(parse_gpu(name).name, "H100") << name;
  EXPECT_EQ(parse_gpu("4xRTX 4090").name, parse_gpu("RTX 4090").name);
  EXPECT_EQ(parse_gpu("Jetson Xavier Dev Kit").capability.number, 72);
}

TEST(GpuNames, ACellMatchesTheNameThatTheDriverGives) {
  const std::tuple<const char*, const char*, int> same[] = {
      {"DGX Spark", "NVIDIA GB10", 121},
      {"Jetson AGX Orin", "Orin", 87},
      {"Jetson Orin Nano", "Orin (nvgpu)", 87},
      {"Jetson Orin", "Orin", 87},
      {"Jetson Xavier Dev Kit", "Xavier", 72},
      {"Jetson AGX Thor", "NVIDIA Thor", 110},
      {"Jetson Nano", "NVIDIA Tegra X1", 53},
      {"A10", "NVIDIA A10-24Q", 86},
      {"T4", "GRID T4-16Q", 75},
      {"A100", "GRID A100D-2-20C", 80},
      {"A100", "GRID A100X-40C", 80},
      {"V100", "GRID V100DX-32Q", 70},
      {"H100", "NVIDIA H100XM-80C", 90},
      {"H100", "NVIDIA H100L-94C", 90},
      {"L40S", "NVIDIA L40S-48Q", 89},
      {"A40", "NVIDIA A40-8Q", 86}};
  for (const auto& [asked, reported, capability] : same) {
    EXPECT_TRUE(matches(parse_target(asked), {reported, "", 0, {capability}, {}, {}}))
        << asked << " is " << reported;
  }
  EXPECT_FALSE(matches(parse_target("L40"), {"NVIDIA L40S-48Q", "", 0, {89}, {}, {}}));
  EXPECT_FALSE(matches(parse_target("A10"), {"NVIDIA A40-8Q", "", 0, {86}, {}, {}}));
}

}  // namespace
}  // namespace envmatrix::facts
