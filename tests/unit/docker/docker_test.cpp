#include "docker/build.hpp"
#include "docker/build_context.hpp"
#include "docker/container.hpp"
#include "docker/registry.hpp"
#include "expectations.hpp"
#include "specs/image_reference.hpp"

namespace envmatrix::docker {
namespace {

std::string whole_name(const std::string& text) {
  const std::optional<specs::ImageReference> reference = specs::parse_reference(text);
  return reference ? reference->name() + " " + reference->version : "invalid";
}

TEST(ImageNames, AreCompletedAsTheEngineDoes) {
  EXPECT_EQ(whole_name("debian"), "docker.io/library/debian latest");
  EXPECT_EQ(whole_name("nvidia/cuda:12.4.1-base"), "docker.io/nvidia/cuda 12.4.1-base");
  EXPECT_EQ(whole_name("localhost:5000/a/b"), "localhost:5000/a/b latest");
  EXPECT_EQ(whole_name("a:1@sha256:" + std::string(64, '0')),
            "docker.io/library/a sha256:" + std::string(64, '0'));
  for (const char* text : {"", "Upper", "a/../b", "a?x=1", "a:b c"})
    EXPECT_EQ(whole_name(text), "invalid");
}

TEST(DockerIgnore, TheLastMatchingPatternDecides) {
  const DockerIgnore ignore("# note\n*.log\n/data/\n!data/keep\n**/secret?\r\n");
  for (const char* path : {"a.log", "data", "data/big", "secret1", "a/b/secret2/key"})
    EXPECT_TRUE(ignore.ignores(path)) << path;
  for (const char* path : {"sub/a.log", "data/keep", "database", "# note", "secret"})
    EXPECT_FALSE(ignore.ignores(path)) << path;
}

TEST(Dockerfiles, BuildKitSyntaxIsRecognised) {
  for (const char* line :
       {"RUN --mount=type=cache,target=/c make", "copy --chmod=755 a b", "RUN <<EOF"})
    EXPECT_TRUE(needs_buildkit(std::string("FROM a\n") + line)) << line;
  EXPECT_TRUE(needs_buildkit("FROM base-${TARGETARCH}\n"));
  EXPECT_TRUE(needs_buildkit("FROM a\nARG TARGETARCH\n"));
  EXPECT_FALSE(needs_buildkit("FROM a\nRUN make --jobs 2\nCOPY --from=b --chown=1 a b\n"));
}

TEST(Dockerfiles, BaseImagesHaveTheirArgumentsFilledIn) {
  EXPECT_THAT(base_images_of("ARG V=1\nARG VV=2\nFROM a:${V} AS x\nFROM b:$VV\n", {{"V", "9"}}),
              ElementsAre("a:9", "b:2"));
}

TEST(LogFrames, MayBeCutAnywhere) {
  const std::string log = std::string("\1\0\0\0\0\0\1\0", 8) + std::string(256, 'o') +
                          std::string("\1\0\0\0\0\0\0\0\2\0\0\0\0\0\0\3err", 19);
  for (size_t cut = 0; cut <= log.size(); ++cut) {
    std::map<LogFrames::Stream, std::string> streams;
    LogFrames frames(
        [&](LogFrames::Stream stream, std::string_view bytes) { streams[stream] += bytes; });
    frames.feed(log.substr(0, cut));
    frames.feed(log.substr(cut));
    EXPECT_EQ(streams[LogFrames::Stream::output], std::string(256, 'o'));
    EXPECT_EQ(streams[LogFrames::Stream::errors], "err");
  }
}

TEST(EngineEvents, AnErrorAfterA200IsARefusal) {
  MemorySource stream("{\"status\":\"Pulling\"}\r\n{\"errorDetail\":{\"message\":\"disk full\"}}");
  EXPECT_THAT([&] { read_events(stream, [](const EngineEvent&) {}); },
              testing::ThrowsMessage<EngineRefusal>(HasSubstr("disk full")));
}

TEST(Containers, AGpuIsAskedForByDeviceByCdiOrThroughTheRuntime) {
  const auto request = [](const std::optional<GpuRequest>& gpu) {
    return container_json({.image = "a", .command = {"b"}, .gpu = gpu}, "run");
  };
  EXPECT_THAT(request(GpuRequest{GpuRequest::Kind::device, "GPU-1"}),
              HasSubstr(R"([{"Driver":"","Capabilities":[["gpu"]],"DeviceIDs":["GPU-1"]}])"));
  EXPECT_THAT(request(GpuRequest{GpuRequest::Kind::cdi, "GPU-1"}),
              HasSubstr(R"([{"Driver":"cdi","DeviceIDs":["nvidia.com/gpu=GPU-1"]}])"));
  EXPECT_THAT(request(GpuRequest{GpuRequest::Kind::runtime, "1"}),
              AllOf(HasSubstr(R"("Runtime":"nvidia")"), HasSubstr("NVIDIA_VISIBLE_DEVICES=1"),
                    Not(HasSubstr("DeviceRequests"))));
  EXPECT_THAT(request({}),
              AllOf(Not(HasSubstr("DeviceRequests")), HasSubstr("NVIDIA_VISIBLE_DEVICES=void")));
}

TEST(Registries, AChallengesQuotedValuesMayHoldCommas) {
  const std::string challenge =
      R"(Bearer scope="repository:a:pull,push",Realm="https://auth/t",service=s)";
  EXPECT_EQ(challenge_parameter(challenge, "realm"), "https://auth/t");
  EXPECT_EQ(challenge_parameter(challenge, "service"), "s");
}

}  // namespace
}  // namespace envmatrix::docker
