package dev.thaw.codec.select;

import dev.thaw.codec.decode.avro.AvroShapes;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;

/**
 * What stays of an Avro union. A path passes through a nullable type. Where there are several other
 * branches, its next step names one, as in the table's columns. The value of a branch that is
 * dropped becomes null.
 *
 * @param branches in their order, with null last if it had to be added
 * @param isKept false for a nullable type that has nothing to keep
 */
record AvroUnionSubset(List<Branch> branches, boolean isKept) {
  record Branch(Schema schema, FieldTree selected) {}

  static AvroUnionSubset of(Schema union, FieldTree selected) {
    Map<String, Schema> named = AvroShapes.branches(union);
    IdentityHashMap<Schema, FieldTree> kept = new IdentityHashMap<>();
    named.forEach(
        (name, branch) -> {
          FieldTree inner = named.size() == 1 ? selected : selected.field(name);
          if (inner != null && AvroSubset.isKept(branch, inner)) {
            kept.put(branch, inner);
          }
        });
    List<Branch> branches = new ArrayList<>();
    for (Schema branch : union.getTypes()) {
      if (kept.containsKey(branch) || branch.getType() == Schema.Type.NULL) {
        branches.add(new Branch(branch, kept.getOrDefault(branch, FieldTree.WHOLE)));
      }
    }
    if (kept.size() < named.size() && !union.isNullable()) {
      branches.add(new Branch(Schema.create(Schema.Type.NULL), FieldTree.WHOLE));
    }
    return new AvroUnionSubset(branches, named.size() > 1 || !kept.isEmpty());
  }

  /** Returns the new index of a branch of the writer, or -1 if it is dropped. */
  int indexOf(Schema branch) {
    return branches.stream()
        .map(kept -> kept.schema().getFullName())
        .toList()
        .indexOf(branch.getFullName());
  }
}
