package dev.thaw.storage.safety.claims;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.thaw.storage.failure.UnusableTableException;
import dev.thaw.storage.record.Range;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/**
 * The claims on one topic's name, as one deployment sees them, and the rules that follow from them.
 * It is immutable and does no I/O.
 *
 * <p>Every deployment's claims count, since a mistyped catalog looks just like another deployment.
 * But a deployment that has a table of its own needs another's only for offsets that its own table
 * has yet to reach, and {@code thaw forget} releases only the deployment that runs it.
 *
 * @param entries one for each table and deployment, in the order in which they were last written
 */
public record TopicClaims(DeploymentIdentity viewer, List<HistoryClaim> entries) {

  /** Adds a claim that was written after all of these. */
  public TopicClaims with(HistoryClaim claim) {
    HistoryClaim merged = merged(claim);
    return new TopicClaims(
        viewer, Stream.concat(without(claim).entries.stream(), Stream.of(merged)).toList());
  }

  /** Merges the claim with the entry that it replaces, since compaction keeps only the newer. */
  public HistoryClaim merged(HistoryClaim claim) {
    return entry(claim.table(), claim.deployment()).map(claim::after).orElse(claim);
  }

  TopicClaims without(HistoryClaim claim) {
    List<HistoryClaim> others = new ArrayList<>(entries);
    others.removeIf(entry -> entry.table().equals(claim.table()) && entry.isBy(claim.deployment()));
    return new TopicClaims(viewer, List.copyOf(others));
  }

  /** The claims that bind this deployment, of any topic that had this name. */
  public List<HistoryClaim> active() {
    return entries.stream()
        .filter(entry -> !entry.forgotten() && !isForgotten(entry.table()))
        .toList();
  }

  public boolean isForgotten(UUID table) {
    return entry(table, viewer).filter(HistoryClaim::forgotten).isPresent();
  }

  /** This deployment's active claims. */
  public List<HistoryClaim> own() {
    return active().stream().filter(claim -> claim.isBy(viewer)).toList();
  }

  /** What {@code thaw forget} writes: one entry for each table. */
  public List<HistoryClaim> asForgotten() {
    Map<UUID, HistoryClaim> byTable = new LinkedHashMap<>();
    active().forEach(claim -> byTable.put(claim.table(), claim.forgottenBy(viewer)));
    return List.copyOf(byTable.values());
  }

  /** Throws if one of the tables was first served for an earlier topic of this name. */
  public void requireSameTopic(Uuid topicId, ConfiguredTables tables) {
    for (ConfiguredTable table : tables.all()) {
      HistoryClaim first =
          active().stream()
              .filter(claim -> claim.table().equals(table.uuid()))
              .max(Comparator.comparing(claim -> claim.isBy(viewer)))
              .orElse(null);
      if (first != null && !table.isArchive() && !first.isOf(topicId)) {
        throw new UnusableTableException(
            "table %s was first served for topic id %s, but the topic was re-created and now has id %s. Set `table:` to another table. If this one has only the new topic's records, run `thaw forget %s`"
                .formatted(table.id(), first.topicId(), topicId, first.topic()));
      }
    }
  }

  /** This deployment's claim on a table that continues {@code table} from Kafka's records. */
  public Optional<HistoryClaim> successorOf(UUID table) {
    return own().stream().filter(claim -> claim.earlier().contains(table)).findFirst();
  }

  /** What to write so that these tables are the topic's. Nothing may be {@link #missing}. */
  public List<HistoryClaim> claimsFor(
      String topic, Uuid topicId, ConfiguredTables tables, boolean isTrimming) {
    List<HistoryClaim> claims = new ArrayList<>();
    Set<UUID> earlier = new HashSet<>();
    for (ConfiguredTable table : tables.all()) {
      claims.add(
          new HistoryClaim(
              topic,
              topicId,
              table.uuid(),
              table.id().toString(),
              viewer,
              table.offsets(),
              Set.copyOf(earlier),
              isTrimming && tables.current().equals(Optional.of(table)),
              false));
      earlier.add(table.uuid());
    }
    return claims;
  }

  /** Whether the claims already say that these tables are the topic's in this deployment. */
  public boolean isUpToDate(Uuid topicId, ConfiguredTables tables) {
    return tables.all().stream()
            .allMatch(
                table ->
                    entry(table.uuid(), viewer)
                        .filter(claim -> !claim.forgotten() && claim.topicId().equals(topicId))
                        .isPresent())
        && (tables.current().isEmpty()
            || tables.earlier().stream()
                .allMatch(table -> earlierTables(tables).contains(table.uuid())))
        && active().stream()
            .noneMatch(
                claim ->
                    claim.isOf(topicId)
                        && !tables.has(claim.table())
                        && hasReplaced(claim, tables));
  }

  /**
   * The first offsets that a consumer of these tables would pass without having been given them.
   *
   * @param logStarts by partition. They must have been read before the tables were.
   */
  public Optional<MissingHistory> missing(
      Uuid topicId, ConfiguredTables tables, Map<Integer, Long> logStarts) {
    for (HistoryClaim claim : active()) {
      if (!claim.isOf(topicId)) {
        continue;
      }
      boolean isConfigured = tables.has(claim.table());
      boolean isFullyNeeded = !isConfigured && isFullyNeeded(claim, tables);
      for (int partition : new TreeSet<>(logStarts.keySet())) {
        long logStart = requireNonNull(logStarts.get(partition));
        Range claimed = claim.offsets(partition);
        // A table that cannot be seen may have grown since it was last claimed.
        Range lost =
            new Range(claimed.from(), isFullyNeeded ? logStart : Math.min(claimed.to(), logStart));
        if (!isConfigured && !isFullyNeeded && !(claim.hasTrimmed() && claim.isBy(viewer))) {
          lost = beyond(tables.current().orElseThrow(), partition, lost);
        }
        List<Range> missing = lost.without(accountedFor(tables, partition));
        if (!missing.isEmpty()) {
          MissingHistory.Cause cause = cause(claim, tables, partition);
          return Optional.of(new MissingHistory(claim, partition, missing.get(0), cause));
        }
      }
    }
    return Optional.empty();
  }

  /** Throws if anything is {@link #missing}. */
  public void requireNothingMissing(
      Uuid topicId, ConfiguredTables tables, Map<Integer, Long> logStarts) {
    Optional<MissingHistory> missing = missing(topicId, tables, logStarts);
    if (missing.isPresent()) {
      throw missing.get().refusal();
    }
  }

  private static MissingHistory.Cause cause(
      HistoryClaim claim, ConfiguredTables tables, int partition) {
    if (tables.all().stream()
        .anyMatch(
            table ->
                table.uuid().equals(claim.table())
                    && table.offsets(partition).to() < claim.offsets(partition).to())) {
      return MissingHistory.Cause.OLDER_TABLE;
    }
    return tables.current().isEmpty()
        ? MissingHistory.Cause.NO_TABLE
        : MissingHistory.Cause.OTHER_TABLE;
  }

  /** All of a table is needed, unless it is another deployment's or was replaced in good time. */
  private boolean isFullyNeeded(HistoryClaim claim, ConfiguredTables tables) {
    return tables.current().isEmpty()
        || earlierTables(tables).contains(claim.table())
        || hasReplaced(claim, tables);
  }

  /** Whether this deployment made the claim after any that it made for the listed table. */
  private boolean hasReplaced(HistoryClaim claim, ConfiguredTables tables) {
    int currentAt =
        tables
            .current()
            .flatMap(source -> entry(source.uuid(), viewer))
            .filter(entry -> !entry.forgotten())
            .map(entries::indexOf)
            .orElse(-1);
    return claim.isBy(viewer) && entries.indexOf(claim) > currentAt;
  }

  private Set<UUID> earlierTables(ConfiguredTables tables) {
    return active().stream()
        .filter(claim -> tables.has(claim.table()))
        .flatMap(claim -> claim.earlier().stream())
        .collect(toSet());
  }

  /** The offsets that an archive has yet to reach. Another writer's table covers its own gaps. */
  private static Range beyond(ConfiguredTable source, int partition, Range offsets) {
    return new Range(
        source.isArchive()
            ? Math.max(offsets.from(), source.offsets(partition).to())
            : offsets.to(),
        offsets.to());
  }

  /**
   * The offsets that the archives account for. Each range begins where its table was first claimed,
   * since retention drops rows on purpose. The earlier table counts only below the newer one.
   */
  private List<Range> accountedFor(ConfiguredTables tables, int partition) {
    long handOver =
        tables
            .current()
            .map(source -> source.offsets().get(partition))
            .map(Range::from)
            .orElse(Long.MAX_VALUE);
    List<Range> held = new ArrayList<>();
    for (ConfiguredTable table : tables.all()) {
      if (table.isArchive()) {
        Range now = table.offsets(partition);
        long first =
            entries.stream()
                .filter(claim -> claim.table().equals(table.uuid()))
                .mapToLong(claim -> claim.offsets(partition).from())
                .reduce(now.from(), Math::min);
        boolean isEarlier = tables.earlier().equals(Optional.of(table));
        held.add(new Range(first, isEarlier ? Math.min(now.to(), handOver) : now.to()));
      }
    }
    return held;
  }

  private Optional<HistoryClaim> entry(UUID table, DeploymentIdentity deployment) {
    return entries.stream()
        .filter(entry -> entry.table().equals(table) && entry.isBy(deployment))
        .findFirst();
  }
}
