package dev.thaw.app.cli;

import dev.thaw.app.config.ThawConfig;
import dev.thaw.app.server.ArchiverSetup;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.ArchiveSources;
import dev.thaw.storage.archive.copy.ArchiverContext;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.inspect.ReplayCheck;
import dev.thaw.storage.inspect.TopicStatus;
import dev.thaw.storage.inspect.UnservedClaims;
import dev.thaw.storage.kafka.TopicReader;
import dev.thaw.storage.replay.ClaimCheck;
import dev.thaw.storage.replay.ContentsReaderFactory;
import dev.thaw.storage.replay.ReplayService;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The connections and topics of {@code status} and {@code verify}, which change nothing. */
final class InspectionContext implements AutoCloseable {
  private final ThawConfig config;
  private final ArchiveSources sources;
  private final Set<String> existing;
  private final ArchiverContext archiver;
  private final TopicReader reader;
  private final ReplayService replay;
  private final ClaimCheck claims;
  private final Optional<String> claimsFailure;
  private final Map<String, Optional<String>> missing = new HashMap<>();

  InspectionContext(ThawConfig config) {
    this.config = config;
    this.sources = ArchiverSetup.sources(config);
    this.existing = sources.topicNames();
    this.archiver = sources.context(ArchiveSources.Use.EXISTING_TABLES);
    this.reader = archiver.newReader();
    this.replay =
        new ReplayService(
            config.catalog(), config.replay(), ContentsReaderFactory.readOnly(config.registry()));
    this.claims = new ClaimCheck(archiver.admin(), archiver.claims(), replay);
    this.claimsFailure =
        archiver
            .claims()
            .refresh()
            .handle((readable, failure) -> Optional.ofNullable(failure).map(ErrorCauses::describe))
            .join();
  }

  ArchiverContext archiver() {
    return archiver;
  }

  TopicReader reader() {
    return reader;
  }

  ReplayService replay() {
    return replay;
  }

  /** Returns the check for a table topic or another writer's table, and empty for an archive. */
  Optional<ReplayCheck> foreignCheck(ServedTopic topic) {
    boolean foreign =
        topic.hasStandIn()
            || (config.topics().archived(topic.name()).isEmpty() && isForeign(topic));
    return foreign
        ? Optional.of(
            new ReplayCheck(archiver.admin(), topic.source(), replay.track(topic.source())))
        : Optional.empty();
  }

  /** A table that cannot be loaded is reported by the check that follows. */
  private boolean isForeign(ServedTopic topic) {
    try {
      return !TopicIdentity.isRecordedIn(archiver.catalog().loadTable(topic.table()));
    } catch (RuntimeException e) {
      return false;
    }
  }

  /** Says what the topic's tables lack of the history that its claims record. */
  Optional<String> missingHistory(ServedTopic topic) {
    return claimsFailure.or(
        () -> missing.computeIfAbsent(topic.name(), name -> claims.fault(name, topic.tables())));
  }

  /** Returns the topics that have claimed history, but no longer a table in the config. */
  List<TopicStatus> unlisted() {
    return UnservedClaims.find(claims, name -> config.topics().served(name).isPresent());
  }

  /** Whether the topic has a table, or must have one. */
  boolean hasHistory(ServedTopic topic) {
    return topic.named()
        || archiver.catalog().tableExists(topic.table())
        || missingHistory(topic).isPresent();
  }

  /** Returns the topics that have history, and those that the config wants archived. */
  List<ServedTopic> topics() {

    return config.topics().served(existing).stream()
        .filter(topic -> config.topics().archived(topic.name()).isPresent() || hasHistory(topic))
        .toList();
  }

  @Override
  public void close() {
    replay.close();
    reader.close();
    sources.close();
  }
}
