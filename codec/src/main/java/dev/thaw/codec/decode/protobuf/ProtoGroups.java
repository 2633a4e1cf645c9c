package dev.thaw.codec.decode.protobuf;

import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.GroupElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Spells a proto2 group as what it is short for: a message, and a field of that type. */
final class ProtoGroups {
  private ProtoGroups() {}

  static List<FieldElement> withGroups(List<FieldElement> fields, List<GroupElement> groups) {
    return Stream.concat(fields.stream(), groups.stream().map(ProtoGroups::field)).toList();
  }

  static List<TypeElement> messagesIn(MessageElement message) {
    return Stream.concat(
            message.getGroups().stream(),
            message.getOneOfs().stream().flatMap(oneOf -> oneOf.getGroups().stream()))
        .map(ProtoGroups::message)
        .toList();
  }

  private static FieldElement field(GroupElement group) {
    String type = group.getName();
    return new FieldElement(
        group.getLocation(),
        group.getLabel(),
        type,
        type.toLowerCase(Locale.ROOT),
        null,
        null,
        group.getTag(),
        "",
        List.of());
  }

  private static TypeElement message(GroupElement group) {
    return new MessageElement(
        group.getLocation(),
        group.getName(),
        "",
        List.of(),
        List.of(),
        List.of(),
        group.getFields(),
        List.of(),
        List.of(),
        List.of(),
        List.of());
  }
}
