package dev.thaw.app.server;

import dev.thaw.app.config.LiveConfig;
import dev.thaw.app.config.ThawConfig;
import dev.thaw.proxy.cluster.LeaderOffsets;
import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.cluster.TopicDirectory;
import dev.thaw.proxy.route.history.FilteredReader;
import dev.thaw.proxy.route.served.CodecChooser;
import dev.thaw.proxy.route.served.ColdReadQuota;
import dev.thaw.proxy.route.served.DeletedKeyGuard;
import dev.thaw.proxy.route.served.FetchMetrics;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.proxy.route.served.IncidentLog;
import dev.thaw.proxy.route.served.LostHistoryGuard;
import dev.thaw.proxy.route.served.RouteContext;
import dev.thaw.proxy.route.served.SourceClaimer;
import dev.thaw.proxy.route.served.TableClaimer;
import dev.thaw.storage.kafka.CodecProbe;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.FilterService;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.safety.claims.ClaimLog;
import dev.thaw.storage.threads.DaemonThreads;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.apache.kafka.clients.admin.Admin;

/**
 * Creates and closes all that it takes to answer for a topic's history, with or without a proxy.
 */
public final class RouteServices implements AutoCloseable {
  final Admin admin;
  final ScheduledThreadPoolExecutor background =
      new ScheduledThreadPoolExecutor(1, new DaemonThreads("thaw-cluster"));
  final ClaimLog claims;
  final ClaimCheck check;
  final RouteContext context;

  /** Takes over {@code replay}. Unless {@code isServing}, it writes nothing to Kafka. */
  RouteServices(LiveConfig live, ReplayService replay, MeterRegistry meters, boolean isServing) {
    ThawConfig config = live.get();
    Map<String, Object> client = config.kafka().clientProperties();
    this.admin = config.kafka().newAdmin();
    this.claims = new ClaimLog(client, admin, config.deployment());
    this.check = new ClaimCheck(admin, claims, replay);
    StandInTopics standIns = new StandInTopics(admin, () -> live.get().topics().hasStandIns());
    TopicDirectory directory = new TopicDirectory(admin);
    LeaderOffsets offsets = new LeaderOffsets(admin, background);
    this.context =
        new RouteContext(
            name ->
                live.get()
                    .topics()
                    .unfiltered(name)
                    .filter(topic -> !(topic.hasStandIn() && standIns.holdsData(name))),
            name -> live.get().topics().filtered(name).filter(topic -> !standIns.holdsData(name)),
            () -> live.get().revision() + standIns.revision(),
            replay,
            new FilterService(replay, admin, client, config.registry()),
            directory,
            offsets,
            standIns,
            new TableClaimer(name -> live.get().topics().served(name), check, directory, isServing),
            new SourceClaimer(claims, directory, isServing),
            new LostHistoryGuard(check, directory, offsets),
            new DeletedKeyGuard(admin, replay, directory, client),
            new ColdReadQuota(config.coldLimits(), System::nanoTime, meters),
            new CodecChooser(new CodecProbe(admin, client)),
            new IncidentLog(meters),
            new FetchMetrics(meters));
  }

  /** Returns services for a command, which change neither Kafka nor a table. */
  public static RouteServices readOnly(ThawConfig config) {
    ReplayService replay =
        new ReplayService(
            config.catalog(), config.replay(), ContentsReaderFactory.readOnly(config.registry()));
    return new RouteServices(new LiveConfig(config), replay, new SimpleMeterRegistry(), false);
  }

  public FilteredReader reader(FilteredTopic topic) {
    return new FilteredReader(context, topic, new ConcurrentHashMap<>());
  }

  /** Blocks, and throws if a table topic's groups have the offsets of another source. */
  public void checkTableTopic(String name) {
    context.sources().claimTable(name).join();
  }

  @Override
  public void close() {
    context.filters().close();
    context.claimer().close();
    context.sources().close();
    context.deletedKeys().close();
    context.codecs().close();
    claims.close();
    admin.close(Duration.ZERO);
    // Queued lookups must still run and fail, or the reads that wait for them never end.
    background.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    background.shutdown();
    context.replay().close();
  }
}
