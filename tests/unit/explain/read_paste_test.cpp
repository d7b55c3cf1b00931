#include "explain/read_paste.hpp"
#include "expectations.hpp"
#include "pastes.hpp"

namespace envmatrix::explain {
namespace {

TEST(ReadPaste, TheFrameworkIsReadFromEachKindOfReport) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"Package    Version\ntorch      2.1.2\ntorchmetrics 1.3.0", "torch", "2.1.2"},
      {"pytorch  1.10.2  py3.9_cuda11.3_cudnn8.2.0_0  pytorch", "torch", "1.10.2"},
      {"PyTorch version              : 2.8.0+cu128", "torch", "2.8.0+cu128"},
      {"FROM pytorch/pytorch:2.1.0-cuda11.8-cudnn8-runtime", "torch", "2.1.0"},
      {"- TensorFlow version (use command below): 2.4.1", "tensorflow", "2.4.1"},
      {"### TensorFlow version\n\n2.16.1", "tensorflow", "2.16.1"},
      {"### TensorFlow version\n2.11.0\n" + replace_all("#####", "#", "torch.cuda.init()\n"),
       "tensorflow", "2.11.0"},
      {"TensorFlow version: the newest from pip (maybe 1.13.1)", "tensorflow", "1.13.1"},
      {"TensorFlow version: Python 3.6", "tensorflow", ""},
      {"### ONNX Runtime Version or Commit ID\n\n1.16.2", "onnxruntime", "1.16.2"},
      {"nvidia/pytorch:25.10-py3\ntorch.version : 2.9.0a0", "torch", "2.9.0a0"},
      {"PyTorch: torch270cu128", "torch", "2.7.0"},
      {"PyTorch: torch210cu128", "torch", ""},
      {"my torch is `2.5.1`", "torch", "2.5.1"},
      {"torch>=2.8.0,<2.9.0", "torch", "2.8"},
      {"torch ~= 2.6.0", "torch", "2.6"},
      {"torch>=2.6,<2.9", "torch", ""},
      {"torch~=2.6", "torch", ""},
      {"I upgraded from torch 2.7.1 to 2.8.0", "torch", "2.8.0"},
      {"after updating torch from 2.7.1 to 2.8.0 it does not work", "torch", "2.8.0"},
      {"we moved from torch==2.7.1 to torch==2.8.0", "torch", "2.8.0"},
      {"downgrading from torch 2.8.0 to 2.7.1 fixed it", "torch", "2.8.0"},
      {"should I try moving from torch 2.7.1 to 2.8.0?", "torch", "2.7.1"},
      {"jax:    0.4.31\njaxlib: 0.4.30", "jax", "0.4.30"},
      {"cupy-cuda12x==13.3.0", "cupy", "13.3.0"},
      {"torch 2.1.0, onnxruntime-gpu 1.18.0\nonnxruntime: " + no_image, "onnxruntime", "1.18.0"},
  };
  for (const auto& [paste, name, version] : cases) {
    const PastedFramework framework = read_setup(paste).framework;
    EXPECT_EQ(std::tie(framework.name, framework.version), std::tie(name, version)) << paste;
  }
}

TEST(ReadPaste, GpusAreToldFromOtherNumbers) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"on a 3090", "8.6"},
      {"8xA100-SXM4-80GB", "8.0"},
      {"Telsa T4.My code", "7.5"},
      {"NVIDIA RX 4090", "8.9"},
      {"AMD RX 7900", ""},
      {"gtx1080ti", "6.1"},
      {"NVIDIA RTX 6000 Ada Generation", "8.9"},
      {"RTX 50 series", "12.0"},
      {"TITAN X", "5.2 6.1"},
      {"TITAN X, major: 6 minor: 1", "6.1"},
      {"it works on a T4, but not on an L4", "8.9"},
      {"resized to 1080 pixels in /data/t4/a100.png, at line 3090", ""},
      {"needs compute capability 7.0 or higher", ""},
  };
  for (const auto& [words, expected] : cases) {
    Strings capabilities;
    for (const Gpu& gpu : read_setup("torch 2.1.2 " + words).gpus)
      capabilities.push_back(gpu.capability.text());
    EXPECT_EQ(join(capabilities, " "), expected) << words;
  }
}

}  // namespace
}  // namespace envmatrix::explain
