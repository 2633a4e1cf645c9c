package dev.thaw.codec.encode.protobuf;

import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import dev.thaw.codec.encode.binding.PlanningNotes;
import dev.thaw.codec.encode.binding.RecordBinder;
import dev.thaw.codec.encode.binding.SourceColumn;
import dev.thaw.codec.encode.binding.StructMember;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type.TypeID;

/** The fields of a message, with those of its oneofs among them. */
record MessageFields(MessageElement message) {
  /** By number, as Protobuf's own serializers write them. */
  List<FieldElement> inOrder() {
    return Stream.concat(
            message.getFields().stream(), oneOfs().stream().flatMap(it -> it.getFields().stream()))
        .sorted(Comparator.comparingInt(FieldElement::getTag))
        .toList();
  }

  List<OneOfElement> oneOfs() {
    return message.getOneOfs();
  }

  /** The position of the field's oneof, or -1. */
  int oneOfOf(FieldElement field) {
    return IntStream.range(0, oneOfs().size())
        .filter(i -> oneOfs().get(i).getFields().contains(field))
        .findFirst()
        .orElse(-1);
  }

  RecordBinder match(SourceColumn source, PlanningNotes notes) {
    List<String> names = inOrder().stream().map(FieldElement::getName).toList();
    if (!source.is(TypeID.STRUCT)) {
      return RecordBinder.of(source, names, notes);
    }
    List<StructMember> members =
        source.members().stream()
            .flatMap(it -> !names.contains(it.name()) && isOneOf(it) ? inside(it) : Stream.of(it))
            .toList();
    return RecordBinder.of(source, members, names, notes);
  }

  /** Kafka Connect makes a struct of each oneof, with a number after its name. */
  private boolean isOneOf(StructMember member) {
    return member.source().is(TypeID.STRUCT)
        && oneOfs().stream()
            .anyMatch(
                it -> member.name().matches("(?i)" + Pattern.quote(it.getName()) + "(_\\d+)?"));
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
