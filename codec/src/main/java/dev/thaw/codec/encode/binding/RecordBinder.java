package dev.thaw.codec.encode.binding;

import dev.thaw.codec.value.StructValue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.types.Type.TypeID;

/** The fields of one record, message or object in a schema, each with the columns that fill it. */
public final class RecordBinder {
  private final SourceColumn source;
  private final Function<String, List<StructMember>> columns;
  private final PlanningNotes notes;

  private RecordBinder(
      SourceColumn source, Function<String, List<StructMember>> columns, PlanningNotes notes) {
    this.source = source;
    this.columns = columns;
    this.notes = notes;
  }

  /** Matches by name, and throws if no field has a column. A non-struct fills a single field. */
  public static RecordBinder of(SourceColumn source, List<String> names, PlanningNotes notes) {
    if (source.isUntyped()) {
      ColumnCast object = new ColumnCast(source, "record");
      Function<String, StructMember> byName =
          name -> new StructMember(name, source, it -> object.as(StructValue.class, it).get(name));
      return new RecordBinder(source, byName.andThen(List::of), notes);
    } else if (source.is(TypeID.STRUCT)) {
      return of(source, source.members(), names, notes);
    }
    return names.size() == 1
        ? wrapping(source, notes)
        : of(source, List.of(source.itself()), names, notes);
  }

  /** Binds a struct whose members have been rearranged. */
  public static RecordBinder of(
      SourceColumn source, List<StructMember> members, List<String> names, PlanningNotes notes) {
    ColumnMatcher matcher = new ColumnMatcher(members, names, source.path().isEmpty());
    if (matcher.isEmpty() && !names.isEmpty() && !members.isEmpty()) {
      throw new MismatchException(
          "nothing in %s has the name of a field that %s has there, such as %s"
              .formatted(source, notes.schema(), names.get(0)),
          "columns",
          "schema-id",
          "subject");
    }
    for (StructMember member : matcher.leftOver()) {
      notes.add("%s is not in %s, so records lack it".formatted(member.source(), notes.schema()));
    }
    return new RecordBinder(source, matcher::columnsOf, notes);
  }

  /** Binds a record whose only field is the whole source. */
  public static RecordBinder wrapping(SourceColumn source, PlanningNotes notes) {
    return new RecordBinder(source, name -> List.of(source.itself()), notes);
  }

  public boolean has(String field) {
    return !columns.apply(field).isEmpty();
  }

  /** Plans a writer for each of the field's columns. Throws if it has columns and none fits. */
  public <W> FieldBinding<W> plan(String field, Function<SourceColumn, W> planner) {
    List<FieldBinding.Option<W>> options = new ArrayList<>();
    List<MismatchException> failures = new ArrayList<>();
    for (StructMember member : columns.apply(field)) {
      try {
        W writer = notes.attempt(() -> planner.apply(member.source()));
        options.add(new FieldBinding.Option<>(member, writer));
      } catch (MismatchException e) {
        failures.add(e);
      }
    }
    if (options.isEmpty() && !failures.isEmpty()) {
      throw failures.get(0);
    }
    failures.forEach(failure -> notes.add(failure.getMessage() + ", so records lack its values"));
    // Only its name says that a second column belongs here, and a name may mislead.
    List<SourceColumn> used = options.stream().map(option -> option.column().source()).toList();
    for (int i = 1; i < used.size(); i++) {
      notes.add(
          "%s fills field %s where %s is null".formatted(used.get(i), pathOf(field), used.get(0)));
    }
    return new FieldBinding<>(options);
  }

  /** Notes a field without a column, which the schema lets be absent. */
  public void noteUnfilled(String field) {
    notes.add(
        "field %s of %s has no column, so records have its default or nothing"
            .formatted(pathOf(field), notes.schema()));
  }

  /** Makes the exception for a required field that has no column, or a null in its column. */
  public MismatchException missing(String field) {
    List<StructMember> found = columns.apply(field);
    if (found.isEmpty()) {
      return new MismatchException(
          "%s requires field %s, which has no column".formatted(notes.schema(), pathOf(field)),
          "columns",
          "schema-id",
          "subject");
    }
    return MismatchException.ofSchema(
        "%s has a null, but %s requires field %s"
            .formatted(found.get(0).source(), notes.schema(), pathOf(field)));
  }

  private String pathOf(String field) {
    return source.path().isEmpty() ? field : source.path() + "." + field;
  }
}
