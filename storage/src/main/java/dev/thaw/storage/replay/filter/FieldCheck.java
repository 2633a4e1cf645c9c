package dev.thaw.storage.replay.filter;

import static java.util.stream.Collectors.joining;

import dev.thaw.codec.FieldSelection;
import dev.thaw.codec.UnmatchedPathFinder;
import dev.thaw.codec.columns.mapping.FieldPath;
import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.format.EncodedRecord;
import dev.thaw.codec.value.ValueShape;
import dev.thaw.storage.condition.ConditionException;
import dev.thaw.storage.condition.FieldName;
import dev.thaw.storage.condition.SqlValues;
import dev.thaw.storage.failure.NearestWord;
import dev.thaw.storage.record.KafkaRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks for the fields that a filter names and no table has a column for. A mistyped name would
 * otherwise be null in every record: it would hide them all or, under {@code IS NULL}, show them
 * all. For one thread.
 */
public final class FieldCheck {
  private final BoundFilter filter;
  private final RecordMatcher matcher;
  private final UnmatchedPathFinder paths;
  private final Map<FieldName, FieldPath> untyped = new LinkedHashMap<>();
  private final Map<FieldName, Object> examples = new HashMap<>();
  private final Set<FieldName> fitting = new HashSet<>();
  private final List<List<String>> selected;
  private boolean hasSeenRecords;

  public FieldCheck(BoundFilter filter) {
    this.filter = filter;
    this.matcher = filter.newMatcher();
    this.paths = new UnmatchedPathFinder(filter.settings.formats(), filter.registry());
    this.selected = filter.settings.select().map(FieldSelection::valuePaths).orElse(List.of());
    for (FieldName name : filter.condition().fields()) {
      if (filter.field(name) instanceof BoundField.Untyped field) {
        untyped.put(name, field.path());
      }
    }
  }

  public void see(List<KafkaRecord> sample) {
    for (KafkaRecord record : sample) {
      EncodedRecord encoded = matcher.encoded(record);
      paths.add(encoded);
      hasSeenRecords |= record.value() != null;
      if (matcher.decoder.read(encoded)) {
        untyped.forEach((name, path) -> note(name, SqlValues.of(matcher.decoder.at(path))));
      }
    }
  }

  /** Until some record has had a value, a missing field is no mistake. */
  public boolean hasSeenRecords() {
    return hasSeenRecords;
  }

  /** Says what is wrong, by the columns and the records so far. */
  public Optional<String> mistake() {
    Set<FieldPath> known = knownPaths();
    Set<String> names = new TreeSet<>(filter.names);
    known.stream()
        .filter(path -> path.root() == FieldPath.Root.VALUE)
        .forEach(path -> names.add(dotted(path.steps())));
    try {
      untyped.forEach(
          (name, path) -> {
            if (!examples.containsKey(name)
                && known.stream()
                    .noneMatch(
                        seen ->
                            seen.root() == path.root()
                                && ColumnNames.isSpelledAlike(
                                    dotted(seen.steps()), dotted(path.steps())))) {
              throw name.error(
                  FieldBinder.unknown(name, names)
                      + ". If the field is only rare, give it a type under `columns`");
            }
          });
      filter.condition().requireFit(name -> fitting.contains(name) ? null : examples.get(name));
    } catch (ConditionException e) {
      return Optional.of("`where`, " + e.getMessage());
    }
    return selected.stream()
        .filter(steps -> known.stream().noneMatch(seen -> isSelectedBy(steps, seen)))
        .findFirst()
        .map(FieldCheck::dotted)
        .map(
            name ->
                "`select` has %s, which is no field of the value. The nearest is %s"
                    .formatted(name, NearestWord.of(name, names)));
  }

  /** A field may have values of several kinds, and one that fits is enough. */
  private void note(FieldName name, @Nullable Object value) {
    if (value != null && !fitting.contains(name)) {
      examples.put(name, value);
      try {
        filter.condition().requireFit(field -> field.equals(name) ? value : null);
        fitting.add(name);
      } catch (ConditionException e) {
        // The mistake is reported only if no later value fits.
      }
    }
  }

  private Set<FieldPath> knownPaths() {
    Set<FieldPath> known = new HashSet<>();
    paths.seen().paths().stream()
        .flatMap(path -> FieldPath.parse(path).stream())
        .forEach(
            path ->
                known.add(
                    new FieldPath(
                        path.root(),
                        path.steps().stream().filter(String.class::isInstance).toList())));
    addPaths(List.of(), matcher.decoder.columns().shape(), known);
    return known;
  }

  private static void addPaths(List<Object> steps, ValueShape shape, Set<FieldPath> known) {
    boolean isKey = !steps.isEmpty() && steps.get(0).equals(ColumnNames.KEY);
    known.add(
        isKey
            ? new FieldPath(FieldPath.Root.KEY, steps.subList(1, steps.size()))
            : new FieldPath(FieldPath.Root.VALUE, steps));
    if (shape instanceof ValueShape.ListOf list) {
      addPaths(steps, list.element(), known);
    } else if (shape instanceof ValueShape.StructOf struct) {
      struct
          .fields()
          .forEach(
              (name, inner) ->
                  addPaths(Stream.concat(steps.stream(), Stream.of(name)).toList(), inner, known));
    }
  }

  private static boolean isSelectedBy(List<String> steps, FieldPath path) {
    return path.root() == FieldPath.Root.VALUE
        && path.steps().size() == steps.size()
        && IntStream.range(0, steps.size())
            .allMatch(
                i -> FieldSelection.names(steps.get(i), path.steps().get(i).toString(), i == 0));
  }

  private static String dotted(List<?> steps) {
    return steps.stream().map(Object::toString).collect(joining("."));
  }
}
