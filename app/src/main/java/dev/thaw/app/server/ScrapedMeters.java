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
import java.util.Map;
import java.util.function.ToLongFunction;

/** The metrics that are read at each scrape, rather than counted where they happen. */
final class ScrapedMeters {
  private ScrapedMeters() {}

  static PrometheusMeterRegistry of(ReplayService replay) {
    PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new JvmMemoryMetrics().bindTo(meters);
    new FileDescriptorMetrics().bindTo(meters);
    new UptimeMetrics().bindTo(meters);
    Gauge.builder("thaw.cold.memory", replay, ReplayService::memoryUsed)
        .baseUnit("bytes")
        .register(meters);
    Map.<String, ToLongFunction<ReadCounts>>of(
            "thaw.cache.hits", ReadCounts::cacheHits,
            "thaw.cache.misses", ReadCounts::cacheMisses,
            "thaw.storage.requests", ReadCounts::storageRequests,
            "thaw.storage.read.bytes", ReadCounts::storageBytes)
        .forEach(
            (name, count) ->
                FunctionCounter.builder(name, replay, it -> count.applyAsLong(it.counts()))
                    .register(meters));
    return meters;
  }
}
