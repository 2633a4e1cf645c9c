package dev.thaw.app.config;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import dev.thaw.codec.ColumnSettings;
import dev.thaw.codec.FieldSelection;
import dev.thaw.codec.format.PayloadFormat;
import dev.thaw.proxy.route.served.FilteredTopic;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchivedTopic;
import dev.thaw.storage.archive.settings.MaintenanceSettings;
import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.replay.filter.RecordPart;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.replay.settings.ReadSettings;
import dev.thaw.storage.replay.settings.TableBinding;
import dev.thaw.storage.table.layout.ThawLayout;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;

/**
 * The entries of {@code topics:}. A topic gets the entry that names it, or else the first whose
 * pattern matches. No pattern matches an internal topic. The rules never change, and any thread may
 * ask: a reload builds a new instance.
 */
public final class TopicRules {
  static final Pattern LEGAL_NAME = Pattern.compile("[a-zA-Z0-9._-]{1,249}");

  /** Kafka's own topics, Confluent's, and those that Kafka Streams makes and trims itself. */
  private static final Pattern INTERNAL =
      Pattern.compile(
          "__.*|_schemas|_confluent.*|.*-(changelog|repartition|subscription-registration-topic|subscription-response-topic)|.*-KTABLE-FK-JOIN-.*-topic");

  record PatternRule(Pattern pattern, TopicRule rule) {}

  private final Namespace namespace;
  private final Map<String, TopicRule> byName;
  private final List<PatternRule> patterns;
  private final Map<String, FilteredTopic> filtered;
  private final Set<String> withStandIns;
  private final Duration shortestEraseWithin;

  /** This is cached because every fetch looks up each of its partitions. */
  private final LoadingCache<String, Optional<ServedTopic>> served =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(100_000).build(this::find);

  TopicRules(
      Namespace namespace,
      Map<String, TopicRule> byName,
      List<PatternRule> patterns,
      Map<String, FilteredTopic> filtered) {
    this.namespace = namespace;
    this.byName = byName;
    this.patterns = patterns;
    this.filtered = filtered;
    this.withStandIns =
        byName.keySet().stream()
            .filter(
                name ->
                    filtered.containsKey(name)
                        || requireNonNull(byName.get(name)).tableTopic().isPresent())
            .collect(toSet());
    this.shortestEraseWithin =
        Stream.concat(byName.values().stream(), patterns.stream().map(PatternRule::rule))
            .flatMap(rule -> rule.eraseWithin().stream())
            .min(Duration::compareTo)
            .orElse(MaintenanceSettings.DEFAULTS.eraseWithin());
  }

  public Optional<TopicRule> rule(String topic) {
    if (byName.containsKey(topic)) {
      return Optional.of(byName.get(topic));
    }
    return INTERNAL.matcher(topic).matches()
        ? Optional.empty()
        : patterns.stream()
            .filter(entry -> entry.pattern.matcher(topic).matches())
            .map(PatternRule::rule)
            .findFirst();
  }

  public Optional<ServedTopic> served(String topic) {
    Optional<ServedTopic> known = served.getIfPresent(topic);
    if (known != null) {
      return known;
    }
    // A client can send any string, and only legal names may reach a pattern or the cache.
    return LEGAL_NAME.matcher(topic).matches()
        ? requireNonNull(served.get(topic))
        : Optional.empty();
  }

  public List<ServedTopic> named() {
    return byName.keySet().stream().flatMap(name -> served(name).stream()).toList();
  }

  /** Returns the named topics, and those that matched a pattern in an earlier lookup. */
  List<ServedTopic> known() {
    return served(Set.copyOf(served.asMap().keySet()));
  }

  /** Returns the {@code existing} topics that have history, and the named ones in any case. */
  public List<ServedTopic> served(Set<String> existing) {
    return Stream.concat(existing.stream(), byName.keySet().stream())
        .distinct()
        .sorted()
        .flatMap(name -> served(name).stream())
        .toList();
  }

  public List<ArchivedTopic> archived(Set<String> existing) {
    return served(existing).stream().flatMap(topic -> archived(topic.name()).stream()).toList();
  }

  public Optional<ArchivedTopic> archived(String name) {
    ServedTopic topic = served(name).orElse(null);
    if (topic == null) {
      return Optional.empty();
    }
    TopicRule rule = rule(name).orElseThrow();
    boolean evenIfCompacted = topic.named() || rule.includeCompacted();
    return rule.archive()
        .map(
            settings ->
                new ArchivedTopic(
                    name,
                    topic.table(),
                    rule.earlierTable(),
                    settings,
                    rule.columns(),
                    evenIfCompacted,
                    rule.latest(topic.table())));
  }

  boolean isNamed(String topic) {
    return byName.containsKey(topic);
  }

  public Namespace namespace() {
    return namespace;
  }

  public boolean hasStandIns() {
    return !withStandIns.isEmpty();
  }

  /** Returns the names of the table topics and the filtered topics. */
  public Set<String> withStandIns() {
    return withStandIns;
  }

  public Optional<FilteredTopic> filtered(String topic) {
    return Optional.ofNullable(filtered.get(topic));
  }

  /**
   * Like {@link #served}, without a table topic that has {@code where}: no client may get its
   * table.
   */
  public Optional<ServedTopic> unfiltered(String topic) {
    return filtered.containsKey(topic) ? Optional.empty() : served(topic);
  }

  public Collection<FilteredTopic> filtered() {
    return filtered.values();
  }

  /** Returns any topic as one that can be searched: with its own filter, or one that passes all. */
  public FilteredTopic searched(String topic) {
    return filtered(topic)
        .orElseGet(
            () -> filter(topic, topic, Condition.constant(true), Optional.empty(), formats(topic)));
  }

  /**
   * Throws a {@link ConditionException} if the filter names a field of records that cannot be
   * decoded.
   */
  public static void requireFormat(FilterSettings filter) {
    if (!filter.isOverTable() && !filter.formats().isTyped()) {
      filter.where().fields().stream()
          .filter(field -> !RecordPart.needsNoFormat(field))
          .findFirst()
          .ifPresent(
              field -> {
                throw field.error(
                    "%s has no column %s, since its records have no format. Give it one, such as `value: json`. Without one, the nearest column is %s"
                        .formatted(
                            filter.source(),
                            field,
                            NearestWord.of(
                                field.toString(),
                                Arrays.stream(RecordPart.values())
                                    .map(RecordPart::column)
                                    .toList())));
              });
    }
  }

  FilteredTopic filter(
      String name,
      String source,
      Condition where,
      Optional<FieldSelection> select,
      ColumnSettings formats) {
    Optional<ServedTopic> from = served(source);
    Optional<ServedTopic.Policy> policy = rule(name).map(TopicRule::policy);
    return new FilteredTopic(
        new FilterSettings(name, source, from.map(ServedTopic::source), where, select, formats),
        from,
        policy.map(ServedTopic.Policy::compression).orElse(ServedTopic.Compression.AUTO),
        policy.map(ServedTopic.Policy::earliest).orElse(ServedTopic.Earliest.ARCHIVE));
  }

  /** A table topic's values are JSON unless it says otherwise. */
  ColumnSettings formats(String topic) {
    return rule(topic)
        .map(
            rule ->
                rule.tableTopic().isPresent() && !rule.formats().isTyped()
                    ? ColumnSettings.ofValue(PayloadFormat.JSON)
                    : rule.formats())
        .orElse(ColumnSettings.NONE);
  }

  public boolean archivesAny() {
    return archivesByPattern()
        || byName.values().stream().anyMatch(rule -> rule.archive().isPresent());
  }

  boolean showsLatestRows() {
    return Stream.concat(byName.values().stream(), patterns.stream().map(PatternRule::rule))
        .anyMatch(rule -> rule.latestKey().isPresent() && rule.sql().visible());
  }

  public boolean archivesByPattern() {
    return patterns.stream().anyMatch(entry -> entry.rule.archive().isPresent());
  }

  public Duration shortestEraseWithin() {
    return shortestEraseWithin;
  }

  static TableIdentifier table(Namespace namespace, String topic, TopicRule rule) {
    return rule.table().orElse(TableIdentifier.of(namespace, ThawLayout.tableName(topic)));
  }

  private Optional<ServedTopic> find(String topic) {
    return rule(topic)
        .filter(TopicRule::hasHistory)
        .map(
            rule ->
                new ServedTopic(
                    binding(topic, table(namespace, topic, rule), rule),
                    rule.earlierTable().map(table -> binding(topic, table, rule)),
                    byName.containsKey(topic),
                    rule.policy()));
  }

  private TableBinding binding(String topic, TableIdentifier table, TopicRule rule) {
    // A name that happens to match must not show one topic's records to the readers of another.
    boolean shared =
        !byName.containsKey(topic)
            || (rule.tableTopic().isEmpty()
                && byName.entrySet().stream()
                    .anyMatch(
                        other ->
                            !other.getKey().equals(topic)
                                && readsFrom(other.getKey(), other.getValue(), table)));
    return new TableBinding(
        topic, table, new ReadSettings(rule.layout(), rule.rebuild(), shared), rule.tableTopic());
  }

  private boolean readsFrom(String topic, TopicRule rule, TableIdentifier table) {
    return rule.hasHistory()
        && rule.tableTopic().isEmpty()
        && (table(namespace, topic, rule).equals(table)
            || rule.earlierTable().equals(Optional.of(table)));
  }
}
