#include <complex>
#include <numbers>
#include <optional>

#include "checks.hpp"
#include "gpu.hpp"

namespace probe {
namespace {

std::string cufft_status_name(const Library& /*cufft*/, int status) {
  const std::map<int, std::string> names = {{api::cufft_alloc_failed, "CUFFT_ALLOC_FAILED"},
                                            {api::cufft_internal_error, "CUFFT_INTERNAL_ERROR"},
                                            {api::cufft_exec_failed, "CUFFT_EXEC_FAILED"}};
  return names.contains(status) ? names.at(status) : "";
}

// Real and imaginary parts alternate.
std::vector<float> transform_on_cpu(const std::vector<float>& signal) {
  const size_t length = signal.size() / 2;
  std::vector<float> spectrum;
  for (size_t frequency = 0; frequency < length; ++frequency) {
    std::complex<double> sum;
    for (size_t time = 0; time < length; ++time) {
      const double turn =
          static_cast<double>(frequency * time % length) / static_cast<double>(length);
      sum += std::complex<double>(signal[2 * time], signal[(2 * time) + 1]) *
             std::polar(1.0, -2 * std::numbers::pi * turn);
    }
    spectrum.insert(spectrum.end(),
                    {static_cast<float>(sum.real()), static_cast<float>(sum.imag())});
  }
  return spectrum;
}

void transform(const Library& cufft, int length) {
  const std::vector<float> signal = small_integers(2 * static_cast<size_t>(length), 1);
  const DeviceArray<float> input(signal);
  const DeviceArray<float> output(std::vector<float>(signal.size()));
  int plan = 0;
  cufft.check(api::cufftPlan1d, &plan, length, api::cufft_complex, 1);
  cufft.check(api::cufftExecC2C, plan, input.address(), output.address(), api::cufft_forward);
  expect_values(output.read(), transform_on_cpu(signal), 0.05);
}

}  // namespace

void check_cufft(const Arguments& library) {
  std::optional<Library> cufft;
  const bool launched = step("first-launch", [&](Notes& notes) {
    cufft.emplace(library.at(0)).name_error = cufft_status_name;
    int version = 0;
    cufft->check(api::cufftGetVersion, &version);
    notes.facts["library"] = cufft->path();
    notes.detail = "cuFFT " + std::to_string(version / 1000) + "." +
                   std::to_string(version % 1000 / 100) + ", " + cufft->path();
    use_gpu();
    transform(*cufft, 64);
  });
  if (launched && cufft) step("fft 1000", [&](Notes&) { transform(*cufft, 1000); });
}

}  // namespace probe
