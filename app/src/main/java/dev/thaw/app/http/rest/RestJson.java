package dev.thaw.app.http.rest;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import dev.thaw.app.http.HttpReply;
import dev.thaw.proxy.log.SafeText;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTSerializers;
import org.apache.iceberg.rest.responses.ErrorResponse;

/** Replies with Iceberg's own response classes, in the JSON that its client reads. */
final class RestJson {
  private static final ObjectMapper MAPPER =
      new ObjectMapper()
          .setVisibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
          .setPropertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE);

  static {
    RESTSerializers.registerAll(MAPPER);
  }

  private RestJson() {}

  static HttpReply ok(RESTResponse response) {
    return reply(HttpResponseStatus.OK, response);
  }

  /** {@code type} is the name of the exception that a client should raise. */
  static HttpReply error(HttpResponseStatus status, String type, String message) {
    return reply(
        status,
        ErrorResponse.builder()
            .responseCode(status.code())
            .withType(type)
            .withMessage(SafeText.of(message))
            .build());
  }

  private static HttpReply reply(HttpResponseStatus status, RESTResponse response) {
    Map<String, String> headers =
        new HashMap<>(
            Map.of(
                "Content-Type",
                "application/json",
                "Cache-Control",
                "no-store",
                "X-Content-Type-Options",
                "nosniff"));
    if (status.equals(HttpResponseStatus.UNAUTHORIZED)) {
      headers.put("WWW-Authenticate", "Bearer");
    }
    try {
      return new HttpReply(status, headers, MAPPER.writeValueAsString(response));
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
