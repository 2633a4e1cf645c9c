package dev.thaw.codec.columns.mapping;

import dev.thaw.codec.columns.table.RequiredColumn;
import dev.thaw.codec.value.ValueShape;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the values of some records for each source that has no schema, to infer its type. */
public final class JsonSample implements SourceValues {
  private final Predicate<String> wanted;
  private final Map<String, List<Object>> bySource = new LinkedHashMap<>();

  public JsonSample(Predicate<String> wanted) {
    this.wanted = wanted;
  }

  @Override
  public void put(String source, @Nullable Object value, boolean isInferred) {
    if (value != null && isInferred && wanted.test(source)) {
      bySource.computeIfAbsent(source, unused -> new ArrayList<>()).add(value);
    }
  }

  public Stream<RequiredColumn> requiredColumns() {
    return bySource.entrySet().stream()
        .map(it -> new RequiredColumn(it.getKey(), new ValueShape.Sample(it.getValue(), 1)));
  }
}
