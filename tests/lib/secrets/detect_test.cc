#include "lib/secrets/detect.h"

#include <random>

#include "absl/strings/escaping.h"
#include "lib/secrets/files.h"
#include "tests/support/testing.h"

namespace benchlane::secrets {
namespace {

constexpr absl::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const std::string kAlphanumeric = std::string(kLetters) + "0123456789";

// Every credential here is drawn at random, so that no file of the project holds one.
class DetectTest : public testing::Test {
 protected:
  std::string Draw(int size, absl::string_view alphabet = kAlphanumeric) {
    std::string text;
    while (std::ssize(text) < size) text += alphabet[random_() % alphabet.size()];
    return text;
  }
  std::string Hex(int size) { return Draw(size, "0123456789abcdef"); }
  std::string Pem(const std::string& kind, const std::string& line_end) {
    return absl::StrCat("-----BEGIN ", kind, "PRIVATE KEY-----", line_end, Draw(64), line_end);
  }

  std::mt19937 random_{1};
};

TEST_F(DetectTest, KnowsTokensByTheirPrefixesAndRepeatsNone) {
  for (int round = 0; round < 200; ++round) {
    for (const std::string& token :
         {"hf_" + Draw(34, kLetters), "ghp_" + Draw(36), "github_pat_" + Draw(22) + "_" + Draw(59),
          "glpat-" + Draw(20), "sk-" + Draw(48), "sk-ant-api03-" + Draw(93, kAlphanumeric + "-_"),
          "xoxb-1234567890-1234567890-" + Draw(24), "AKIA" + Draw(16, "ABCDEFGHIJKLMNOP234567"),
          "AIza" + Draw(35, kAlphanumeric + "-_"), "nvapi-" + Draw(64, kAlphanumeric + "-_"),
          "bl_" + Hex(64), "wandb login " + Hex(40)}) {
      const std::optional<Sighting> seen = FindCredential("python t.py " + token + " --fast");
      ASSERT_TRUE(seen) << token;
      EXPECT_EQ(seen->offset, 12);
      EXPECT_THAT(seen->what, testing::Not(testing::HasSubstr(token.substr(token.size() - 10))));
    }
  }
}

TEST_F(DetectTest, KnowsAnOpaqueValueByItsName) {
  for (int round = 0; round < 50; ++round) {
    for (const std::string& value : {Hex(40), Draw(32), Draw(40, kAlphanumeric + "+/"),
                                     Hex(8) + "-1234-abcd-5678-" + Hex(12)}) {
      for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
               {"--token ", ""},
               {"t.py --api-key=", " -v"},
               {"--hfToken '", "'"},
               {"t.py --password \\\n  ", ""},
               {"env: {WANDB_API_KEY: ", "}"},
               {"env:\r\n  AWS_SECRET_ACCESS_KEY: \"", "\"\r\n"},
               {"env:\n  MY_SECRET: >-\n    ", "\n"},
               {"matrix:\n  auth_token:\n    - ", "\n"},
               {"matrix: {access_token: [", "]}"},
               {"run: [t.py, --token, ", "]"},
               {"run:\n  - --token\n  - ", "\n"},
               {"export DB_PASSWORD=", "; t.py"},
               {"{\"client_secret\":\"", "\"}"},
               {"os.environ['WANDB_API_KEY'] = '", "'"},
               {"python -c \"login(token=\\\"", "\\\")\""},
               {"HF_TOKEN_READ: ", ""},
               {"ANTHROPIC_KEY=", ""},
               {"SECRET_KEY_BASE=", ""},
               {"aws configure set aws_secret_access_key ", ""},
               {"curl -u admin:", " localhost"},
               {"curl -H 'Authorization: Bearer ", "' localhost"},
               {"curl 'https://example.com/f?a=1&token=", "&b=2'"}}) {
        EXPECT_TRUE(FindCredential(absl::StrCat(before, value, after))) << before << value;
      }
    }
  }
  for (int round = 0; round < 50; ++round) {
    for (const std::string& text :
         {"DB_PASSWORD: 'k9" + Draw(1, "&$(") + Draw(18) + "'",
          "AWS_SECRET_ACCESS_KEY=/" + Draw(12) + "/" + Draw(12) + "+" + Draw(13),
          "git clone https://" + Hex(40) + "@example.com/a", "wandb.login(key='" + Hex(40) + "')",
          R"({"source": "\nhf_)" + Draw(34, kLetters)}) {
      EXPECT_TRUE(FindCredential(text)) << text;
    }
  }
  EXPECT_TRUE(FindCredential("pip install -i https://ci:" + Draw(9) + "@example.com/simple x"));
}

TEST_F(DetectTest, LeavesOrdinaryJobsAlone) {
  for (const std::string& text : std::vector<std::string>{
           "--max-tokens 512 --max_new_tokens=1000000000000000000 --token 3",
           "env: {TOKENIZERS_PARALLELISM: false, HF_TOKEN_PATH: /mnt/shared/Team2Tokens4Models}",
           "--tokenizer meta-llama/Meta-Llama-3.1-8B-Instruct --revision " + Hex(40),
           "--tokenizer /models/snapshots/" + Hex(40) + " --cache-key " + Hex(32),
           "--token $HF_TOKEN --api-key \"${OPENAI_API_KEY_FOR_THE_TEAM}\" --api-key EMPTY",
           "--api-key token-abc123 --use-auth-token --trust-remote-code-from-the-hub",
           "--token ./secrets/" + Hex(20) + " --password /run/secrets/database_password",
           "--eos_token <|end_of_text|> --pad-token EndOfTextMarkerToken stop_token: " + Hex(20),
           "model: [hf_BigBird, hf_distil_whisper, hf_MegatronBertForQuestionAnswering]",
           "--output sk-learn-gradient-boosting-large-benchmark task-" + Hex(32),
           "secrets: [HF_TOKEN, WANDB_API_KEY_OF_THE_TEAM]",
           "secrets:\n  - AWS_SECRET_ACCESS_KEY_2024",
           "secrets: AZURE_OPENAI_GPT4O20240806_KEY",
           "time_per_token: 0.000123456789012345, first_token: 1234567890123456789",
           "source: {git: ssh://git@example.com:22/a.git}\n--url http://localhost:8000/v1@x",
           "--pass convert-linalg-to-affine-loops --opt_pass=fuse_elementwise_add_act_pass",
           "metrics: {token: {after: 'tokens per second and device:'}}",
           "git clone https://user:$TOKEN@example.com/a; HF_TOKEN=hf_" + std::string(34, 'x'),
           "apptainer exec docker://python:3.11-slim@sha256:" + Hex(64),
           "pgbench --no-password pgbench_scale_1000",
           "--pass FuseConv2dBatchNorm2dPass --opt-pass=FuseMatMulAddV2Pass",
           "--out xai-grok1-benchmark-20260101T120000 sk-learn-randomforest100trees-v2",
           "--password file:/run/secrets/db_password --token Qwen/Qwen2.5-VL-7B-Instruct-AWQ",
           "--time-to-first-token results/20260101T120000.csv",
           R"({"output_token": "ExclusiveStartShardId", "id": "AKIAIOSFODNN7EXAMPLE"})",
           "password = self.config.database_password; see https://user:password@example.com",
           "--password '${DB_PASSWORD_OF_THE_2ND}' --token \"$(cat${IFS}/run/t0k3n)\"",
           "Signature: " + Hex(32) + "\nprivate_key = Ed25519PrivateKey.generate()",
           "ssh://" + Hex(24) + "@example.com",
           "image: repo@sha256:" + Hex(64)}) {
    const std::optional<Sighting> seen = FindCredential(text);
    EXPECT_FALSE(seen) << text << ": " << seen.value_or(Sighting()).what;
  }
}

TEST_F(DetectTest, KnowsAPrivateKeyButNotCodeThatReadsOne) {
  for (const std::string& text :
       {Pem("", "\n"), Pem("OPENSSH ", "\n"), "\xef\xbb\xbf" + Pem("RSA ", "\r\n"),
        "{\"private_key\": \"" + Pem("", "\\n") + "\"}", "key: |\n  " + Pem("EC ", "\n  "),
        Pem("RSA ", "\nProc-Type: 4,ENCRYPTED\n"), "PuTTY-User-Key-File-3: " + Draw(7),
        "client-key-data: " + absl::Base64Escape(Pem("EC ", "\n")),
        "tls.key: " + absl::Base64Escape(Pem("", "\n"))}) {
    EXPECT_TRUE(FindCredentialInFile("notes", text)) << text;
    EXPECT_TRUE(FindCredentialInFile("bundle", std::string(100'000, '\n') + text)) << text;
  }
  // RSA in PKCS #1 and #8, Ed25519, EC, and OpenPGP. The last is a certificate.
  for (const char* start : {"308204a40201000282", "308204bd020100300d06", "302e020100300506",
                            "30770201010420", "950558046772000001", "308203093082"}) {
    EXPECT_EQ(FindCredentialInFile("k", absl::HexStringToBytes(start) + Draw(40)).has_value(),
              start != std::string("308203093082"))
        << start;
  }
  for (const std::string& text :
       {std::string("if line == '-----BEGIN RSA PRIVATE KEY-----':\n    parse(rest)\n"),
        "-----BEGIN CERTIFICATE-----\n" + Draw(64), "-----BEGIN PUBLIC KEY-----\n" + Draw(64)}) {
    EXPECT_FALSE(FindCredentialInFile("keys.py", text)) << text;
  }
}

TEST_F(DetectTest, LargeDataMayQuoteAnything) {
  const std::string line = "API_KEY=" + Hex(32) + "\n";
  for (const char* path :
       {"prod.env", "a/.envrc", "job.sbatch", "Makefile", "settings.py", "launch"}) {
    EXPECT_TRUE(FindCredentialInFile(path, line)) << path;
    EXPECT_FALSE(FindCredentialInFile(path, "BATCH=32\n")) << path;
  }
  const std::string large = std::string(100'000, '\n') + line + "hf_" + Draw(34, kLetters);
  EXPECT_FALSE(FindCredentialInFile("prompts.txt", large));
  EXPECT_TRUE(FindCredentialInFile("plots.ipynb", large));
}

TEST(CredentialPaths, AreTheUsualOnes) {
  for (const char* path : {".ssh/id_rsa", "a/.ssh/config", ".aws/credentials", ".env",
                           "a/.env.local", ".cache/huggingface/token", ".netrc", "id_ed25519",
                           "keys/a.p12", "server.key", ".env_prod", "#.env#", ".env copy"}) {
    EXPECT_TRUE(IsCredentialPath(path)) << path;
  }
  for (const char* path : {".env.example", "env", ".environment", "token", "id_rsa.pub", "ca.pem",
                           "credentials.py", "secrets.py", "my.ssh/x", "tokenizer.json"}) {
    EXPECT_FALSE(IsCredentialPath(path)) << path;
  }
}

}  // namespace
}  // namespace benchlane::secrets
