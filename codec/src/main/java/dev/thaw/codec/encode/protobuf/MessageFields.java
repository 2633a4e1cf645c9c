package dev.thaw.codec.encode.protobuf;

import dev.thaw.codec.decode.protobuf.ProtoFile;
import dev.thaw.codec.decode.protobuf.ProtoFile.Field;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.RecordBinder;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type.TypeID;

/** The fields of a message, with those of its oneofs among them. */
record MessageFields(List<Field> inOrder, List<String> oneOfs) {
  /** Sorts by number, as Protobuf's own serializers do. Proto2 groups are never written. */
  static MessageFields of(ProtoFile.Message message) {
    return new MessageFields(
        message.fields().stream()
            .filter(field -> !field.isGroup())
            .sorted(Comparator.comparingInt(Field::number))
            .toList(),
        message.fields().stream()
            .map(Field::oneOf)
            .filter(it -> !it.isEmpty())
            .distinct()
            .toList());
  }

  RecordBinder match(SourceColumn source, PlanningNotes notes) {
    List<String> names = inOrder.stream().map(Field::name).toList();
    if (!source.is(TypeID.STRUCT)) {
      return RecordBinder.of(source, names, notes);
    }
    List<StructMember> members =
        source.members().stream()
            .flatMap(it -> !names.contains(it.name()) && isOneOf(it) ? inside(it) : Stream.of(it))
            .toList();
    return RecordBinder.of(source, members, names, notes);
  }

  /** Kafka Connect makes a struct of each oneof, named with a numeric suffix. */
  private boolean isOneOf(StructMember member) {
    return member.source().is(TypeID.STRUCT)
        && oneOfs.stream()
            .anyMatch(it -> member.name().matches("(?i)" + Pattern.quote(it) + "(_\\d+)?"));
  }

  private static Stream<StructMember> inside(StructMember outer) {
    return outer.source().members().stream()
        .map(
            inner ->
                new StructMember(
                    inner.name(),
                    inner.source(),
                    struct -> {
                      Object group = outer.get(struct);
                      return group == null ? null : inner.get(group);
                    }));
  }
}
