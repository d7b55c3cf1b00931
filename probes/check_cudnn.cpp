#include <optional>

#include "checks.hpp"
#include "gpu.hpp"

namespace probe {
namespace {

// A 3x3 convolution that keeps the size, which every algorithm supports.
constexpr int images = 2;
constexpr int channels = 16;
constexpr int filters = 32;
constexpr int side = 16;
constexpr int filter_side = 3;

constexpr size_t index(int outer, int middles, int middle, int width, int y, int x) {
  const int position = (((((outer * middles) + middle) * width) + y) * width) + x;
  return static_cast<size_t>(position);
}

class Convolution {
 public:
  explicit Convolution(const Library& cudnn) : cudnn_(cudnn) {
    cudnn.check(api::cudnnCreate, &handle_);
    cudnn.check(api::cudnnCreateTensorDescriptor, &input_);
    cudnn.check(api::cudnnCreateTensorDescriptor, &output_);
    cudnn.check(api::cudnnCreateFilterDescriptor, &filter_);
    cudnn.check(api::cudnnCreateConvolutionDescriptor, &convolution_);
    // The tensor's takes the format first, and the filter's the type.
    cudnn.check(api::cudnnSetTensor4dDescriptor, input_, api::cudnn_nchw, api::cudnn_float, images,
                channels, side, side);
    cudnn.check(api::cudnnSetTensor4dDescriptor, output_, api::cudnn_nchw, api::cudnn_float, images,
                filters, side, side);
    cudnn.check(api::cudnnSetFilter4dDescriptor, filter_, api::cudnn_float, api::cudnn_nchw,
                filters, channels, filter_side, filter_side);
    cudnn.check(api::cudnnSetConvolution2dDescriptor, convolution_, 1, 1, 1, 1, 1, 1,
                api::cudnn_cross_correlation, api::cudnn_float);
    for (int pixel = 0; pixel < images * filters * side * side; ++pixel) {
      expected_.push_back(on_cpu(pixel / (filters * side * side), pixel / (side * side) % filters,
                                 pixel / side % side, pixel % side));
    }
  }

  void run(int algorithm) const {
    size_t bytes = 0;
    const int status = cudnn_.call(api::cudnnGetConvolutionForwardWorkspaceSize, handle_, input_,
                                   filter_, convolution_, output_, algorithm, &bytes);
    accept(status, algorithm, "cudnnGetConvolutionForwardWorkspaceSize");
    const DeviceArray<char> workspace(std::vector<char>(bytes + 1));
    const DeviceArray<float> x(x_);
    const DeviceArray<float> w(w_);
    const DeviceArray<float> y(std::vector<float>(expected_.size()));
    const float alpha = 1;
    const float beta = 0;
    accept(cudnn_.call(api::cudnnConvolutionForward, handle_, &alpha, input_, x.address(), filter_,
                       w.address(), convolution_, algorithm, workspace.address(), bytes, &beta,
                       output_, y.address()),
           algorithm, "cudnnConvolutionForward");
    // The true values are whole numbers; the FFT and Winograd transforms round on the way.
    expect_values(y.read(), expected_, 0.25);
  }

 private:
  // By name, since cuDNN 9 renumbered its errors. Only the first algorithm has to be there.
  void accept(int status, int algorithm, const std::string& call) const {
    if (status == 0) return;
    const std::string error = cudnn_.error_text(status);
    const bool optional =
        algorithm != api::cudnn_implicit_gemm && error.find("NOT_SUPPORTED") != std::string::npos;
    if (optional) throw Skip(error);
    throw Failure(call + ": " + error);
  }

  float on_cpu(int image, int filter, int y, int x) const {
    float sum = 0;
    for (int channel = 0; channel < channels; ++channel) {
      for (int tap = 0; tap < filter_side * filter_side; ++tap) {
        const int from_y = y + (tap / filter_side) - 1;
        const int from_x = x + (tap % filter_side) - 1;
        if (from_y < 0 || from_y >= side || from_x < 0 || from_x >= side) continue;
        sum +=
            x_[index(image, channels, channel, side, from_y, from_x)] *
            w_[index(filter, channels, channel, filter_side, tap / filter_side, tap % filter_side)];
      }
    }
    return sum;
  }

  const Library& cudnn_;
  api::Handle handle_ = nullptr;
  api::Handle input_ = nullptr;
  api::Handle output_ = nullptr;
  api::Handle filter_ = nullptr;
  api::Handle convolution_ = nullptr;
  std::vector<float> x_ = small_integers(index(images, channels, 0, side, 0, 0), 1);
  std::vector<float> w_ = small_integers(index(filters, channels, 0, filter_side, 0, 0), 2);
  std::vector<float> expected_;
};

}  // namespace

void check_cudnn(const Arguments& library) {
  std::optional<Library> cudnn;
  std::optional<Convolution> convolution;
  step("first-launch", [&](Notes& notes) {
    cudnn.emplace(library.at(0)).name_error = [](const Library& self, int status) {
      return text_or_empty(self.call(api::cudnnGetErrorString, status));
    };
    const size_t version = cudnn->call(api::cudnnGetVersion);
    const size_t major_unit = version >= 90000 ? 10000 : 1000;
    notes.facts["library"] = cudnn->path();
    notes.detail = "cuDNN " + std::to_string(version / major_unit) + "." +
                   std::to_string(version % major_unit / 100) + "." +
                   std::to_string(version % 100) + ", " + cudnn->path();
    // From 8.6, this part looks for an optional libnvrtc.so as it loads. From glibc 2.34 that
    // leaves an error behind, on which cuDNN 8 aborts if it did the loading itself.
    if (version / major_unit == 8) preload(folder_of(cudnn->path()) + "/libcudnn_cnn_infer.so.8");
    use_gpu();
    convolution.emplace(*cudnn).run(api::cudnn_implicit_gemm);
  });
  const std::pair<const char*, int> algorithms[] = {
      {"precomputed-gemm", api::cudnn_precomputed_gemm},
      {"gemm", api::cudnn_gemm},
      {"fft", api::cudnn_fft},
      {"winograd", api::cudnn_winograd}};
  for (const auto& algorithm : algorithms) {
    if (!convolution || any_step_failed()) return;
    step(std::string("convolution ") + algorithm.first,
         [&](Notes&) { convolution->run(algorithm.second); });
  }
}

}  // namespace probe
