#include "server/api/metrics.h"

#include <grpcpp/support/server_interceptor.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <map>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/base/process.h"
#include "lib/base/status.h"
#include "lib/log/log.h"
#include "lib/vendors/vendors.h"

namespace benchlane::server {
namespace {

namespace intercept = grpc::experimental;

// Read from the coordinator at each scrape, so that it costs nothing in between.
class FleetGauges : public prometheus::Collectable {
 public:
  explicit FleetGauges(Coordinator& coordinator) : coordinator_(coordinator) {}

  // Nothing while the state cannot be read: a gap is truer than zeros.
  std::vector<prometheus::MetricFamily> Collect() const override {
    const absl::StatusOr<Coordinator::Load> load = coordinator_.CurrentLoad();
    const absl::StatusOr<std::vector<v1::Agent>> fleet = coordinator_.ListAgents();
    if (!load.ok() || !fleet.ok()) return {};
    prometheus::Registry registry;
    const auto family = [&](const char* name, const char* help) -> auto& {
      return prometheus::BuildGauge().Name(name).Help(help).Register(registry);
    };
    family("benchlane_build_info", "The server's release.")
        .Add({{"version", BENCHLANE_VERSION}})
        .Set(1);
    family("benchlane_lanes", "Cases that hold devices.")
        .Add({})
        .Set(static_cast<double>(load->lanes));

    auto& waiting =
        family("benchlane_waiting_cases", "Cases in the queue, by the vendor they ask.");
    waiting.Add({{"vendor", "any"}});
    for (const std::string& vendor : vendors::NamesWithCpu()) waiting.Add({{"vendor", vendor}});
    for (const v1::Demand& demand : load->demands) {
      const std::string& vendor = demand.resources().vendor();
      waiting.Add({{"vendor", vendor.empty() ? "any" : vendor}})
          .Increment(static_cast<double>(demand.cases()));
    }

    auto& agents = family("benchlane_agents", "Agents, by state.");
    for (const char* state : {"online", "draining", "offline"}) agents.Add({{"state", state}});
    for (const v1::Agent& agent : *fleet) agents.Add({{"state", agent.state()}}).Increment();

    auto& devices = family("benchlane_devices", "Devices and CPU slots, by vendor and state.");
    for (const std::string& vendor : vendors::NamesWithCpu()) {
      for (const char* state : {"held", "free", "unavailable"}) {
        devices.Add({{"vendor", vendor}, {"state", state}});
      }
    }
    for (const auto& [id, labels] : LabelDevices(*fleet)) devices.Add(labels).Increment();
    return registry.Collect();
  }

 private:
  // By id, since two agents may offer one device.
  static std::map<std::string, prometheus::Labels> LabelDevices(
      const std::vector<v1::Agent>& fleet) {
    std::map<std::string, prometheus::Labels> labels;
    for (const v1::Agent& agent : fleet) {
      for (const v1::Device& device : agent.machine().inventory().devices()) {
        const bool offered =
            agent.state() == "online" && agent.problem().empty() && device.problem().empty();
        if (!offered && labels.contains(device.id())) continue;
        const char* idle = offered ? "free" : "unavailable";
        labels[device.id()] = {{"vendor", device.vendor()},
                               {"state", agent.holders().contains(device.id()) ? "held" : idle}};
      }
    }
    return labels;
  }

  Coordinator& coordinator_;
};

struct CallMetrics {
  prometheus::Registry registry;
  prometheus::Family<prometheus::Counter>& ended = prometheus::BuildCounter()
                                                       .Name("benchlane_calls_total")
                                                       .Help("Calls that ended, by status.")
                                                       .Register(registry);
  prometheus::Family<prometheus::Histogram>& seconds =
      prometheus::BuildHistogram()
          .Name("benchlane_call_duration_seconds")
          .Help("From a request to its reply, for calls that are no streams.")
          .Register(registry);
  const prometheus::Histogram::BucketBoundaries buckets = {
      0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60};
};

// A caller chooses the path, so one that is no method must not become a label.
std::string MethodLabel(const char* path) {
  const std::string name =
      absl::StrReplaceAll(absl::StripPrefix(path == nullptr ? "" : path, "/"), {{"/", "."}});
  const auto* method = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(name);
  return method == nullptr ? "other" : absl::StrCat(method->service()->name(), "/", method->name());
}

class CallTimer : public intercept::Interceptor {
 public:
  CallTimer(CallMetrics& metrics, const intercept::ServerRpcInfo& call)
      : metrics_(metrics),
        method_(MethodLabel(call.method())),
        unary_(call.type() == intercept::ServerRpcInfo::Type::UNARY) {}

  void Intercept(intercept::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(intercept::InterceptionHookPoints::PRE_SEND_STATUS)) {
      const auto code = static_cast<absl::StatusCode>(batch->GetSendStatus().error_code());
      metrics_.ended.Add({{"method", method_}, {"code", absl::StatusCodeToString(code)}})
          .Increment();
      if (unary_) {
        metrics_.seconds.Add({{"method", method_}}, metrics_.buckets)
            .Observe(absl::ToDoubleSeconds(Monotonic() - began_));
      }
    }
    batch->Proceed();
  }

 private:
  CallMetrics& metrics_;
  const std::string method_;
  const bool unary_;
  const absl::Duration began_ = Monotonic();
};

class CallTimers : public intercept::ServerInterceptorFactoryInterface {
 public:
  explicit CallTimers(std::shared_ptr<CallMetrics> metrics) : metrics_(std::move(metrics)) {}

  intercept::Interceptor* CreateServerInterceptor(intercept::ServerRpcInfo* call) override {
    return std::make_unique<CallTimer>(*metrics_, *call).release();  // gRPC deletes it.
  }

 private:
  const std::shared_ptr<CallMetrics> metrics_;
};

struct Exposition {
  Exposition(const std::string& address, Coordinator& coordinator)
      : gauges(std::make_shared<FleetGauges>(coordinator)), exposer(address) {}

  // The exposer does not keep it alive.
  const std::shared_ptr<FleetGauges> gauges;
  prometheus::Exposer exposer;
};

}  // namespace

absl::StatusOr<std::shared_ptr<void>> ExposeMetrics(const std::string& address,
                                                    Coordinator& coordinator,
                                                    grpc::ServerBuilder& builder) {
  std::shared_ptr<Exposition> exposition;
  try {
    exposition = std::make_shared<Exposition>(address, coordinator);
  } catch (const std::exception&) {
    return Precondition("cannot serve metrics on ", address,
                        ": the port is in use, or the address is not this machine's");
  }
  const auto calls = std::make_shared<CallMetrics>();
  exposition->exposer.RegisterCollectable(exposition->gauges);
  exposition->exposer.RegisterCollectable(
      std::shared_ptr<prometheus::Registry>(calls, &calls->registry));
  std::vector<std::unique_ptr<intercept::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<CallTimers>(calls));
  builder.experimental().SetInterceptorCreators(std::move(factories));
  LogInfo("metrics are at http://", address.substr(0, address.rfind(':')), ":",
          exposition->exposer.GetListeningPorts().front(), "/metrics");
  return exposition;
}

}  // namespace benchlane::server
