package dev.thaw.codec.rebuild.source;

import dev.thaw.codec.value.Struct;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.types.Type.TypeID;

/** The fields of one record, message or object in a schema, each with the columns that fill it. */
public final class Fields {
  private final Source source;
  private final Function<String, List<Member>> columns;
  private final Notes notes;

  private Fields(Source source, Function<String, List<Member>> columns, Notes notes) {
    this.source = source;
    this.columns = columns;
    this.notes = notes;
  }

  /** A source that is no struct fills one field. Throws if none has a column. */
  public static Fields of(Source source, List<String> names, Notes notes) {
    if (source.isUntyped()) {
      Conversion object = new Conversion(source, "record");
      Function<String, List<Member>> byName =
          name -> List.of(new Member(name, source, it -> object.as(Struct.class, it).get(name)));
      return new Fields(source, byName, notes);
    } else if (source.is(TypeID.STRUCT)) {
      return of(source, source.members(), names, notes);
    }
    return names.size() == 1
        ? wrapping(source, notes)
        : of(source, List.of(source.itself()), names, notes);
  }

  /** For a struct whose members have been rearranged. */
  public static Fields of(Source source, List<Member> members, List<String> names, Notes notes) {
    Matching matching = new Matching(members, names, source.path().isEmpty());
    if (matching.isEmpty() && !names.isEmpty() && !members.isEmpty()) {
      throw new Mismatch(
          "nothing in %s has the name of a field that %s has there, such as %s"
              .formatted(source, notes.schema(), names.get(0)),
          "columns",
          "schema-id",
          "subject");
    }
    for (Member member : matching.leftOver()) {
      notes.add("%s is not in %s, so records lack it".formatted(member.source(), notes.schema()));
    }
    return new Fields(source, matching::columnsOf, notes);
  }

  /** For a record whose only field is the whole source. */
  public static Fields wrapping(Source source, Notes notes) {
    return new Fields(source, name -> List.of(source.itself()), notes);
  }

  public boolean has(String field) {
    return !columns.apply(field).isEmpty();
  }

  /** Plans a writer for each of the field's columns. Throws if it has some and none fits. */
  public <W> Filling<W> plan(String field, Function<Source, W> planner) {
    List<Filling.Option<W>> options = new ArrayList<>();
    List<Mismatch> failures = new ArrayList<>();
    for (Member member : columns.apply(field)) {
      try {
        options.add(
            new Filling.Option<>(member, notes.attempt(() -> planner.apply(member.source()))));
      } catch (Mismatch e) {
        failures.add(e);
      }
    }
    if (options.isEmpty() && !failures.isEmpty()) {
      throw failures.get(0);
    }
    failures.forEach(failure -> notes.add(failure.getMessage() + ", so records lack its values"));
    // Only its name says that a second column belongs here, and a name may mislead.
    for (int i = 1; i < options.size(); i++) {
      notes.add(
          "%s fills field %s where %s is null"
              .formatted(
                  options.get(i).column().source(),
                  pathOf(field),
                  options.get(0).column().source()));
    }
    return new Filling<>(options);
  }

  /** Notes a field without a column, which the schema lets be absent. */
  public void noteUnfilled(String field) {
    notes.add(
        "field %s of %s has no column, so records have its default or nothing"
            .formatted(pathOf(field), notes.schema()));
  }

  /** For a field that must have a value, and has no column or a null in it. */
  public Mismatch missing(String field) {
    List<Member> found = columns.apply(field);
    if (found.isEmpty()) {
      return new Mismatch(
          "%s requires field %s, which has no column".formatted(notes.schema(), pathOf(field)),
          "columns",
          "schema-id",
          "subject");
    }
    return Mismatch.ofSchema(
        "%s has a null, but %s requires field %s"
            .formatted(found.get(0).source(), notes.schema(), pathOf(field)));
  }

  private String pathOf(String field) {
    return source.path().isEmpty() ? field : source.path() + "." + field;
  }
}
