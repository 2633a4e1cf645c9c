package dev.thaw.app.server;

import dev.thaw.storage.replay.ReadCounts;
import dev.thaw.storage.replay.ReplayService;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToLongFunction;

/**
 * Holds the registry, with the metrics that are read at each scrape rather than counted as they
 * happen.
 */
final class ScrapedMeters {
  final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

  // These count maintenance's reads, which are added to replay's.
  final LongAdder requests = new LongAdder();
  final LongAdder bytes = new LongAdder();

  ScrapedMeters(ReplayService replay) {
    new JvmMemoryMetrics().bindTo(registry);
    new FileDescriptorMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
    Gauge.builder("thaw.cold.memory", replay, ReplayService::memoryUsed)
        .baseUnit("bytes")
        .register(registry);
    counter("thaw.cache.hits", replay, ReadCounts::cacheHits);
    counter("thaw.cache.misses", replay, ReadCounts::cacheMisses);
    counter("thaw.storage.requests", replay, counts -> counts.storageRequests() + requests.sum());
    counter("thaw.storage.read.bytes", replay, counts -> counts.storageBytes() + bytes.sum());
  }

  private void counter(String name, ReplayService replay, ToLongFunction<ReadCounts> count) {
    FunctionCounter.builder(name, replay, it -> (double) count.applyAsLong(it.counts()))
        .register(registry);
  }
}
