package dev.thaw.app.config;

import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.replay.settings.TableBinding;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.catalog.TableIdentifier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The config of a running Thaw. One thread calls {@link #reloadIfChanged}, and any thread may call
 * {@link #get}. A changed file applies as a whole or not at all. It is refused if it has a mistake,
 * changes a key that needs a restart, or drops a table that holds a topic's history.
 */
public final class LiveConfig implements Supplier<ThawConfig> {
  private static final Logger LOG = LoggerFactory.getLogger(LiveConfig.class);

  private static final int MAX_WARNINGS = 100;

  private volatile ThawConfig current;
  private volatile String problem = "";
  private ConfigText lastSeen;

  public LiveConfig(ThawConfig first) {
    this.current = first;
    this.lastSeen = first.text();
  }

  @Override
  public ThawConfig get() {
    return current;
  }

  /** Whether the file holds a change that was refused. */
  public boolean isRefused() {
    return !problem.isEmpty();
  }

  /**
   * Applies a changed file once two calls in a row read the same text, since a half-written file
   * can be valid and mean something else. Blocks, and returns whether it applied a change.
   */
  public synchronized boolean reloadIfChanged() {
    try {
      ConfigText text = lastSeen.readAgain();
      boolean isStable = text.isSameAs(lastSeen);
      lastSeen = text;
      if (text.isSameAs(current.text())) {
        problem = "";
      } else if (isStable) {
        apply(current.reloaded(text));
        return true;
      }
    } catch (RuntimeException e) {
      String cause = ErrorCauses.describe(e);
      if (!cause.equals(problem)) {
        LOG.error("Keeping the old config: {}", cause);
      }
      problem = cause;
    }
    return false;
  }

  private void apply(ThawConfig next) {
    List<ServedTopic> known = current.topics().known();
    known.forEach(topic -> requireSameTables(topic, next));
    current.topics().filtered().forEach(topic -> requireSameSource(topic, next));
    known.stream()
        .filter(topic -> next.topics().served(topic.name()).isEmpty())
        .limit(MAX_WARNINGS)
        .forEach(
            topic ->
                LOG.warn(
                    "Topic {} is no longer listed, so its history is not served. Consumers that"
                        + " need it wait until it is listed again, or `thaw forget` gives it up",
                    topic.name()));
    current = next;
    problem = "";
    LOG.info("Reloaded {}", next.file());
  }

  /** A filtered topic has its source's offsets, and its groups have committed them. */
  private static void requireSameSource(FilteredTopic topic, ThawConfig next) {
    String source = topic.filter().source();
    if (next.topics().withStandIns().contains(topic.name())
        && !next.topics().searched(topic.name()).filter().source().equals(source)) {
      throw new ConfigException(
          "%s: topic %s has the offsets of %s, and they mean nothing in another source. Give the new topic another name"
              .formatted(next.file(), topic.name(), source));
    }
  }

  /** With a mistyped table, replays would jump to the end, and trimming would go on. */
  private void requireSameTables(ServedTopic topic, ThawConfig next) {
    ServedTopic changed = next.topics().served(topic.name()).orElse(topic);
    List<TableIdentifier> kept = changed.tables().stream().map(TableBinding::id).toList();
    boolean inUse = topic.named() || current.topics().archived(topic.name()).isPresent();
    for (TableBinding table : topic.tables()) {
      if (inUse && !kept.contains(table.id())) {
        throw new ConfigException(
            "%s: topic %s would lose the history in table %s. If that is meant, restart Thaw"
                .formatted(next.file(), topic.name(), table.id()));
      }
    }
  }
}
