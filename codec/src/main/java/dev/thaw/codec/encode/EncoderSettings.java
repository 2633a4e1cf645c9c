package dev.thaw.codec.encode;

import dev.thaw.codec.format.PayloadFormat;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How to rebuild a topic's keys, or its values. A format without a schema ignores the other
 * settings.
 *
 * @param subject in the registry, such as {@code orders-value}
 * @param schemaId the schema to use instead of the subject's latest
 * @param message which Protobuf message, if not the first
 * @param prefix whether to write the registry's magic byte, schema id and message indexes
 */
public record EncoderSettings(
    PayloadFormat format,
    String subject,
    OptionalInt schemaId,
    Optional<String> message,
    boolean prefix) {}
