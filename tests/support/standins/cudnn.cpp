// The stand-in cuDNN: a forward convolution of floats, with stride and dilation 1.

#include <cudnn.h>

#include <cstdio>
#include <cstdlib>

#include "vendor.hpp"

namespace {

struct Shape {
  int outer = 0;
  int channels = 0;
  int height = 0;
  int width = 0;

  int size() const { return outer * channels * height * width; }
  int at(int n, int c, int y, int x) const {
    return (((n * channels + c) * height + y) * width) + x;
  }
};

// cuDNN 9 renumbered its errors.
cudnnStatus_t numbered(cudnnStatus_t now, int before) {
  return standin_version[0] >= 9 ? now : static_cast<cudnnStatus_t>(before);
}
cudnnStatus_t not_initialized() { return numbered(CUDNN_STATUS_NOT_INITIALIZED, 1); }
cudnnStatus_t bad_param() { return numbered(CUDNN_STATUS_BAD_PARAM, 3); }
cudnnStatus_t execution_failed() { return numbered(CUDNN_STATUS_EXECUTION_FAILED, 8); }
cudnnStatus_t not_supported() { return numbered(CUDNN_STATUS_NOT_SUPPORTED, 9); }

// cuDNN 8 takes any error that the loader holds for a failure to load its part.
void load_inference_part() {
  if (standin_version[0] != 8) return;
  dlopen("libcudnn_cnn_infer.so.8", RTLD_LAZY);
  if (const char* error = dlerror()) {
    std::printf("Could not load library libcudnn_cnn_infer.so.8. Error: %s\n", error);
    std::fflush(stdout);
    std::abort();
  }
}

int workspace_for(cudnnConvolutionFwdAlgo_t algorithm) { return algorithm * 4096; }

template <typename Object>
cudnnStatus_t create(Object** object) {
  *object = new Object;
  return CUDNN_STATUS_SUCCESS;
}

}  // namespace

struct cudnnContext {};
struct cudnnTensorStruct : Shape {};
struct cudnnFilterStruct : Shape {};
struct cudnnConvolutionStruct {
  int pad_y = 0;
  int pad_x = 0;
};

size_t cudnnGetVersion() {
  const int unit = standin_version[0] >= 9 ? 10000 : 1000;
  return (standin_version[0] * unit) + (standin_version[1] * 100) + standin_version[2];
}

const char* cudnnGetErrorString(cudnnStatus_t status) {
  if (status == not_initialized()) return "CUDNN_STATUS_NOT_INITIALIZED";
  if (status == bad_param()) return "CUDNN_STATUS_BAD_PARAM";
  if (status == execution_failed()) return "CUDNN_STATUS_EXECUTION_FAILED";
  return status == not_supported() ? "CUDNN_STATUS_NOT_SUPPORTED" : "CUDNN_UNKNOWN_STATUS";
}

cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return standin::use_first_gpu() == CUDA_SUCCESS ? create(handle) : not_initialized();
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* made) { return create(made); }

cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* made) { return create(made); }

cudnnStatus_t cudnnCreateConvolutionDescriptor(cudnnConvolutionDescriptor_t* made) {
  load_inference_part();
  return create(made);
}

cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensor, cudnnTensorFormat_t format,
                                         cudnnDataType_t type, int n, int c, int h, int w) {
  *tensor = {{n, c, h, w}};
  return format == CUDNN_TENSOR_NCHW && type == CUDNN_DATA_FLOAT ? CUDNN_STATUS_SUCCESS
                                                                 : not_supported();
}

cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filter, cudnnDataType_t type,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w) {
  *filter = {{k, c, h, w}};
  return format == CUDNN_TENSOR_NCHW && type == CUDNN_DATA_FLOAT ? CUDNN_STATUS_SUCCESS
                                                                 : not_supported();
}

cudnnStatus_t cudnnSetConvolution2dDescriptor(cudnnConvolutionDescriptor_t convolution, int pad_y,
                                              int pad_x, int stride_y, int stride_x, int dilation_y,
                                              int dilation_x, cudnnConvolutionMode_t mode,
                                              cudnnDataType_t type) {
  *convolution = {pad_y, pad_x};
  const bool plain = stride_y == 1 && stride_x == 1 && dilation_y == 1 && dilation_x == 1;
  return plain && mode == CUDNN_CROSS_CORRELATION && type == CUDNN_DATA_FLOAT ? CUDNN_STATUS_SUCCESS
                                                                              : not_supported();
}

cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t handle, cudnnTensorDescriptor_t input, cudnnFilterDescriptor_t filter,
    cudnnConvolutionDescriptor_t convolution, cudnnTensorDescriptor_t output,
    cudnnConvolutionFwdAlgo_t algorithm, size_t* bytes) {
  if (handle == nullptr || input->channels != filter->channels || output->outer != input->outer ||
      output->channels != filter->outer ||
      output->height != input->height + (2 * convolution->pad_y) - filter->height + 1 ||
      output->width != input->width + (2 * convolution->pad_x) - filter->width + 1) {
    return bad_param();
  }
  *bytes = workspace_for(algorithm);
  // Real ones leave out an algorithm or another, depending on the GPU.
  return algorithm == CUDNN_CONVOLUTION_FWD_ALGO_FFT ? not_supported() : CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnConvolutionForward(cudnnHandle_t /*handle*/, const void* alpha,
                                      cudnnTensorDescriptor_t input, const void* x,
                                      cudnnFilterDescriptor_t filter, const void* w,
                                      cudnnConvolutionDescriptor_t convolution,
                                      cudnnConvolutionFwdAlgo_t algorithm, void* workspace,
                                      size_t workspace_bytes, const void* beta,
                                      cudnnTensorDescriptor_t output, void* y) {
  const int needed = workspace_for(algorithm);
  if (workspace_bytes < static_cast<size_t>(needed) ||
      (needed > 0 && standin::download<char>(workspace, needed).empty())) {
    return bad_param();
  }
  const std::vector<float> pixels = standin::download<float>(x, input->size());
  const std::vector<float> weights = standin::download<float>(w, filter->size());
  std::vector<float> result = standin::download<float>(y, output->size());
  if (!standin::loads_own_kernels() || pixels.empty() || weights.empty() || result.empty())
    return execution_failed();
  const int plane = output->height * output->width;
  const int window = filter->height * filter->width;
  for (int i = 0; i < output->size(); ++i) {
    float sum = 0;
    for (int tap = 0; tap < filter->channels * window; ++tap) {
      const int row =
          (i % plane / output->width) + (tap % window / filter->width) - convolution->pad_y;
      const int column = (i % output->width) + (tap % filter->width) - convolution->pad_x;
      if (row < 0 || row >= input->height || column < 0 || column >= input->width) continue;
      sum += pixels[input->at(i / plane / output->channels, tap / window, row, column)] *
             weights[filter->at(i / plane % output->channels, 0, 0, 0) + tap];
    }
    result[i] =
        (*static_cast<const float*>(alpha) * sum) + (*static_cast<const float*>(beta) * result[i]);
  }
  const bool winograd = algorithm == CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD;
  const int fault = DRIVER(standinFault)(winograd ? "winograd" : "cudnnConvolutionForward");
  if (fault == standin::wrong_values) result.back() += 1;
  return fault <= 0 && standin::upload(y, result) ? CUDNN_STATUS_SUCCESS : execution_failed();
}
