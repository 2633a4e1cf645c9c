package dev.thaw.codec.encode.binding;

import static dev.thaw.codec.columns.table.ColumnNames.folded;

import dev.thaw.codec.columns.table.ColumnNames;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds the columns for a schema's fields, by name. No column serves two fields. */
final class ColumnMatcher {
  private static final Pattern NUMBERED = Pattern.compile("_\\d+$");

  private final List<String> fields;
  private final List<StructMember> members;
  private final Map<String, List<StructMember>> matched = new LinkedHashMap<>();
  private final Map<String, StructMember> free = new LinkedHashMap<>();

  ColumnMatcher(List<StructMember> members, List<String> fields, boolean isTopLevel) {
    this.fields = fields;
    this.members = members;
    members.forEach(member -> free.put(member.name(), member));
    Function<String, String> typed = field -> ColumnNames.firstChoice(field, isTopLevel);
    List<String> legal = LegalNames.ofFields(members);
    Map<String, String> derived = new HashMap<>();
    IntStream.range(0, legal.size()).forEach(i -> derived.put(members.get(i).name(), legal.get(i)));

    claim(field -> field, StructMember::name);
    claim(typed, StructMember::name);
    claim(field -> field, member -> derived.getOrDefault(member.name(), ""));
    claim(ColumnNames::folded, member -> folded(member.name()));
    claim(typed.andThen(ColumnNames::folded), member -> folded(member.name()));
    claim(typed, this::withoutNumber);
    addOtherTypes();
  }

  /** Returns the field's own column, and then the columns that it got when its type changed. */
  List<StructMember> columnsOf(String field) {
    return matched.getOrDefault(field, List.of());
  }

  List<StructMember> leftOver() {
    return List.copyOf(free.values());
  }

  boolean isEmpty() {
    return matched.isEmpty();
  }

  private void claim(Function<String, String> ofField, Function<StructMember, String> ofColumn) {
    Map<String, StructMember> byKey = new HashMap<>();
    free.values().forEach(member -> byKey.putIfAbsent(ofColumn.apply(member), member));
    for (String field : fields) {
      StructMember member = matched.containsKey(field) ? null : byKey.remove(ofField.apply(field));
      if (member != null) {
        free.remove(member.name());
        matched.put(field, new ArrayList<>(List.of(member)));
      }
    }
  }

  /** Strips a suffix such as {@code _2}, which a typed column gets only if its name is taken. */
  private String withoutNumber(StructMember member) {
    String stem = NUMBERED.matcher(member.name()).replaceFirst("");
    boolean isTaken =
        !stem.equals(member.name())
            && members.stream().anyMatch(other -> folded(other.name()).equals(folded(stem)));
    return isTaken ? stem : member.name();
  }

  private void addOtherTypes() {
    Map<String, List<StructMember>> byFirstName = new HashMap<>();
    matched.values().forEach(columns -> byFirstName.put(columns.get(0).name(), columns));
    for (StructMember member : leftOver()) {
      String name = member.name();
      String suffix = "_" + ColumnNames.typeSuffix(member.source().type());
      List<StructMember> columns =
          name.endsWith(suffix)
              ? byFirstName.get(name.substring(0, name.length() - suffix.length()))
              : null;
      if (columns != null && !columns.get(0).source().type().equals(member.source().type())) {
        columns.add(member);
        free.remove(name);
      }
    }
  }
}
