#include "lib/spec/image.h"

#include "tests/lib/spec/expanding.h"

namespace benchlane::spec {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Image, TakesWhatRegistriesAndClustersHave) {
  const std::string digest = "@sha256:" + std::string(64, 'a');
  for (const std::string& name :
       Words{"ubuntu", "python:3.12-slim", "nvcr.io/nvidia/pytorch:25.06-py3", "a/b__c/d-e.f:V_1",
             "quay.io/ascend/vllm-ascend:v0.9.1rc1-a3", "Host.example:5000/x", "x" + digest,
             "x:1" + digest, "docker.io/library/docker:24", "/shared/my images/torch.sif"}) {
    EXPECT_EQ(Expand("{run: x, image: '" + name + "'}").command().image(), name);
  }
  EXPECT_EQ(Expand("{run: x, image: 'docker://a/b'}").command().image(), "a/b");
  EXPECT_EQ(RepositoryOf("host:5000/a/b:1" + digest), "host:5000/a/b");
  EXPECT_EQ(RepositoryOf("b:1"), "b");
}

TEST(Image, NoNameCanBecomeAnOptionOrAPlaceOnTheAgent) {
  for (const char* name : {"--privileged", "-v", "a b", "a --privileged", "dir:x", "dir:5000/x",
                           "oci-archive:/root/x.tar", "docker-daemon:x", "Torch", "a:", "a@b",
                           "./x.sif", "/etc/shadow", "docker://", "a,b", "a;b"}) {
    EXPECT_THAT(
        Refusal("{run: x, image: $name, params: {name: ''}}", {absl::StrCat("name=", name)}),
        HasSubstr("cannot name an image"))
        << name;
  }
}

TEST(Image, VariesByVariantAndCaseAndReachesEveryCommand) {
  const Expanded job = Expand(R"(
    run: x
    image: $where
    variants: {host: {where: ""}, boxed: {where: "a:1"}}
    prepare: {build: make}
    profile: {run: y})");
  EXPECT_EQ(job.variant().prepare(0).command().image(), "");
  const v1::VariantSpec& boxed = job.cases[0].variants(1);
  EXPECT_THAT(
      (Words{boxed.command().image(), boxed.prepare(0).command().image(), boxed.profile().image()}),
      testing::Each("a:1"));
  EXPECT_EQ(Expand("{run: x, image: a, cases: [{image: b}]}").command().image(), "b");
  EXPECT_THAT(Refusal("{run: x, image: $i, params: {i: a}, profile: {params: {i: b}}}"),
              HasSubstr("the image of the runs that it explains"));
}

TEST(ProfileTool, RecordsWithoutTheEnvironmentWhateverTheJobAdds) {
  const Expanded job =
      Expand("{run: x, profile: {tool: /opt/nsys --trace=cuda --delay=5, step: iteration}}");
  EXPECT_THAT(job.variant().profile().tool(),
              ElementsAre("/opt/nsys", "profile", "--discard-environment=true", "--export=sqlite",
                          "--force-overwrite=true", "--output=${BENCHLANE_OUT}/nsys",
                          "--cuda-graph-trace=node", "--sample=none", "--cpuctxsw=none",
                          "--trace=cuda", "--delay=5"));
  EXPECT_TRUE(job.command().tool().empty());
  EXPECT_EQ(job.cases[0].profile_step(), "iteration");
  EXPECT_THAT(Refusal("{run: x, profile: {tool: nsys --discard-environment=false}}"),
              HasSubstr("leave it out"));
  EXPECT_THAT(Refusal("{run: x, profile: {tool: nsys -o x}}"), HasSubstr("--name=value"));
  EXPECT_THAT(Refusal("{run: x, profile: {tool: ncu}}"), HasSubstr("takes nsys"));
  EXPECT_THAT(Refusal("{run: x, load: {n: [1]}, profile: {tool: nsys}}"), HasSubstr("one command"));
}

}  // namespace
}  // namespace benchlane::spec
