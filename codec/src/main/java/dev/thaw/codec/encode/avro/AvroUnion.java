package dev.thaw.codec.encode.avro;

import dev.thaw.codec.columns.table.ColumnNames;
import dev.thaw.codec.encode.binding.ColumnCast;
import dev.thaw.codec.encode.binding.FieldBinding;
import dev.thaw.codec.encode.binding.MismatchException;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.RecordBinder;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.iceberg.types.Type.TypeID;

/** Chooses the branch of a union: by the member of a struct that is set, or by a column's type. */
final class AvroUnion {
  private final Schema union;
  private final AvroPlan plan;
  private final PlanningNotes notes;
  private final List<Schema> branches;

  AvroUnion(Schema union, AvroPlan plan, PlanningNotes notes) {
    this.union = union;
    this.plan = plan;
    this.notes = notes;
    branches = union.getTypes().stream().filter(it -> it.getType() != Schema.Type.NULL).toList();
  }

  AvroWriter writer(SourceColumn source) {
    if (branches.size() == 1) {
      return branch(branches.get(0), source);
    }
    Set<String> members =
        source.is(TypeID.STRUCT)
            ? source.members().stream().map(StructMember::name).collect(Collectors.toSet())
            : Set.of();
    List<String> tags = new ArrayList<>();
    for (int i = 0; i < branches.size(); i++) {
      tags.add(names(i).filter(members::contains).findFirst().orElse(name(i)));
    }
    if (source.isUntyped() || tags.stream().anyMatch(members::contains)) {
      return tagged(source, tags);
    }
    List<Schema> ranked =
        branches.stream().sorted(Comparator.comparingInt(it -> distance(it, source))).toList();
    for (Schema branch : ranked) {
      try {
        return notes.attempt(() -> branch(branch, source));
      } catch (MismatchException e) {
        // The next branch may fit.
      }
    }
    throw new ColumnCast(source, "union").wrongType();
  }

  /** Returns the name that typed columns give a branch. */
  private String name(int index) {
    Schema branch = branches.get(index);
    long namesakes = branches.stream().filter(it -> it.getName().equals(branch.getName())).count();
    return namesakes > 1 ? branch.getFullName() : branch.getName();
  }

  /** Adds the names that Kafka Connect gives a branch, which depend on its converter's settings. */
  private Stream<String> names(int index) {
    String full = branches.get(index).getFullName();
    return Stream.of(
        name(index), full, ColumnNames.firstChoice(full, false), "connect_union_field_" + index);
  }

  private AvroWriter tagged(SourceColumn source, List<String> tags) {
    RecordBinder fields = RecordBinder.of(source, tags, notes);
    List<FieldBinding<AvroWriter>> bindings = new ArrayList<>();
    for (int i = 0; i < tags.size(); i++) {
      Schema branch = branches.get(i);
      bindings.add(fields.plan(tags.get(i), column -> branch(branch, column)));
    }
    // A struct with nothing set stands for the branch that needs no column.
    List<Schema> empty = branches.stream().filter(AvroDefaults::isEmpty).toList();
    Integer unset = union.getIndexNamed(empty.size() == 1 ? empty.get(0).getFullName() : "null");
    ColumnCast to = new ColumnCast(source, "union");
    return (value, out) -> {
      FieldBinding.Found<AvroWriter> chosen = null;
      for (FieldBinding<AvroWriter> binding : bindings) {
        FieldBinding.Found<AvroWriter> found = binding.firstValue(value);
        if (found != null) {
          to.check(chosen == null);
          chosen = found;
        }
      }
      if (chosen != null) {
        chosen.writer().write(chosen.value(), out);
      } else if (unset != null && !source.isUntyped()) {
        out.writeIndex(unset);
      } else {
        throw to.wrongValue();
      }
    };
  }

  private AvroWriter branch(Schema branch, SourceColumn source) {
    int index = union.getIndexNamed(branch.getFullName());
    AvroWriter writer = plan.writer(branch, source);
    return (value, out) -> {
      out.writeIndex(index);
      writer.write(value, out);
    };
  }

  /** Ranks a branch: first the type that a derived schema would have, last the catch-all string. */
  private static int distance(Schema branch, SourceColumn source) {
    if (source.type().isNestedType()) {
      return source.is(TypeID.MAP) && branch.getType() != Schema.Type.MAP ? 1 : 0;
    }
    Schema natural = AvroDerivation.primitive(source.type());
    boolean isSameLogical = Objects.equals(logicalName(branch), logicalName(natural));
    if (isSameLogical && branch.getType() == natural.getType()) {
      return 0;
    } else if (branch.getLogicalType() != null && natural.getLogicalType() != null) {
      return 1;
    }
    return switch (branch.getType()) {
      case LONG, BYTES, FIXED -> source.is(TypeID.STRING, TypeID.FLOAT, TypeID.DOUBLE) ? 4 : 2;
      case DOUBLE, ENUM -> 3;
      case STRING -> source.is(TypeID.STRING) ? 1 : 5;
      default -> 4;
    };
  }

  private static String logicalName(Schema schema) {
    return schema.getLogicalType() == null ? "" : schema.getLogicalType().getName();
  }
}
