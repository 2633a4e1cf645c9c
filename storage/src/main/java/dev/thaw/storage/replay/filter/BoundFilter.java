package dev.thaw.storage.replay.filter;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.toSet;

import dev.thaw.codec.FieldSelector;
import dev.thaw.codec.RecordFields;
import dev.thaw.codec.SchemaRegistry;
import dev.thaw.codec.columns.table.OwnedColumns;
import dev.thaw.storage.condition.Condition;
import dev.thaw.storage.condition.FieldName;
import dev.thaw.storage.record.KafkaRecord;
import dev.thaw.storage.replay.settings.FilterSettings;
import dev.thaw.storage.table.retype.InMemoryTable;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * A filter whose fields have been found in one version of a table, or in none. {@link FileSearch}
 * runs it on files, and {@link #keep} on records. It is thread-safe. Caches know it by its
 * identity, so no filter ever gets what was cached for another.
 *
 * <p>The condition is split in two. Columns alone can decide the one part. The rest needs the
 * record, and columns only narrow its search.
 */
public final class BoundFilter {
  private static final int MAX_IDLE_MATCHERS = 8;

  final FilterSettings settings;
  final SourceTable.Kind kind;
  final IdentityHashMap<FieldName, BoundField> fields = new IdentityHashMap<>();
  final Condition byColumns;
  final Condition byRecord;

  /** Only an archive needs one. */
  final Optional<TypedRowsProof> proof;

  final List<String> names;

  private final SchemaRegistry registry;
  private final TableMetadata scratch;
  private final Predicate<String> wantedSources;
  private final Queue<RecordMatcher> idle = new ArrayBlockingQueue<>(MAX_IDLE_MATCHERS);

  /** Does no I/O. Throws a {@link ConditionException} if the condition does not fit the columns. */
  public BoundFilter(
      FilterSettings settings, Optional<SourceTable> table, SchemaRegistry registry) {
    this.settings = settings;
    this.registry = registry;
    this.kind = table.map(SourceTable::kind).orElse(SourceTable.Kind.ARCHIVE);
    Optional<SourceTable> archive = table.filter(found -> kind == SourceTable.Kind.ARCHIVE);
    Table copy =
        archive
            .map(found -> InMemoryTable.of(found.metadata(), settings.source()))
            .orElseGet(InMemoryTable::ofNew);
    OwnedColumns owned =
        new RecordFields(copy, settings.formats(), registry, source -> false).columns();
    this.scratch = ((HasTableOperations) copy).operations().current();
    FieldBinder binder = new FieldBinder(settings, table, scratch, owned);
    this.names = binder.names();
    settings.where().fields().forEach(field -> fields.put(field, binder.bind(field)));
    settings.where().requireFit(field -> field(field).example());
    Map<Boolean, List<Condition>> parts =
        settings.where().conjuncts().stream()
            .collect(Collectors.partitioningBy(this::isDecidedByColumns));
    this.byColumns = new Condition.All(requireNonNull(parts.get(true)));
    this.byRecord = new Condition.All(requireNonNull(parts.get(false)));
    this.proof = archive.map(found -> TypedRowsProof.of(found, binder, columns()));
    this.wantedSources = wantedSources(owned);
    if (kind == SourceTable.Kind.TABLE_TOPIC) {
      byRecord.fields().stream()
          .filter(field -> field(field) instanceof BoundField.Column)
          .findFirst()
          .ifPresent(
              field -> {
                throw field.error(
                    "in a table topic, only AND can join a column with a header or a kafka_ name");
              });
    }
  }

  /** The whole condition, for records that no column has vouched for. */
  public Condition condition() {
    return settings.where();
  }

  /**
   * Passes on the records that meet {@code toCheck}, as the filtered topic has them. It may block
   * on the registry.
   */
  public void keep(
      int partition, List<KafkaRecord> records, Condition toCheck, Consumer<KafkaRecord> sink) {
    withMatcher(
        matcher -> records.forEach(record -> matcher.keep(partition, record, toCheck, sink)));
  }

  void withMatcher(Consumer<RecordMatcher> work) {
    RecordMatcher matcher = requireNonNullElseGet(idle.poll(), this::newMatcher);
    work.accept(matcher);
    idle.offer(matcher);
  }

  RecordMatcher newMatcher() {
    RecordFields decoder =
        new RecordFields(
            InMemoryTable.of(scratch, settings.source()),
            settings.formats(),
            registry,
            wantedSources);
    return new RecordMatcher(
        this,
        decoder,
        settings
            .select()
            .map(
                select ->
                    new FieldSelector(
                        settings.topic(),
                        select,
                        settings.formats(),
                        registry,
                        decoder.keptSchemas())));
  }

  BoundField field(FieldName name) {
    return requireNonNull(fields.get(name));
  }

  List<BoundField.Column> columns() {
    return fields.values().stream()
        .filter(BoundField.Column.class::isInstance)
        .map(BoundField.Column.class::cast)
        .toList();
  }

  SchemaRegistry registry() {
    return registry;
  }

  /** An archive is searched page by page, which takes flat columns, and one at a time. */
  private boolean isDecidedByColumns(Condition part) {
    return part.fields().stream()
            .map(this::field)
            .allMatch(
                field ->
                    field instanceof BoundField.Column
                        && (kind != SourceTable.Kind.ARCHIVE || field.stored().isPresent()))
        && (kind != SourceTable.Kind.ARCHIVE || part.fields().size() == part.tests().size());
  }

  private Predicate<String> wantedSources(OwnedColumns owned) {
    if (fields.values().stream().anyMatch(BoundField.DecodeError.class::isInstance)) {
      return source -> true;
    }
    Set<Integer> ids =
        kind == SourceTable.Kind.ARCHIVE
            ? columns().stream().map(BoundField.Column::fieldId).collect(toSet())
            : Set.of();
    Map<String, List<Types.NestedField>> bySource = owned.bySource(owned.schema().asStruct());
    bySource
        .values()
        .removeIf(
            tops ->
                Collections.disjoint(ids, TypeUtil.indexById(Types.StructType.of(tops)).keySet()));
    return Set.copyOf(bySource.keySet())::contains;
  }
}
