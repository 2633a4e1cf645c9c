package dev.thaw.storage.condition;

import java.util.ArrayDeque;
import java.util.Deque;
import net.sf.jsqlparser.expression.Expression;
import net.sf.jsqlparser.parser.CCJSqlParser;
import net.sf.jsqlparser.parser.CCJSqlParserConstants;
import net.sf.jsqlparser.parser.ParseException;
import net.sf.jsqlparser.parser.StringProvider;
import net.sf.jsqlparser.parser.Token;
import net.sf.jsqlparser.parser.TokenMgrException;

/** Has JSqlParser read a condition's text, within limits, and says where any mistake is. */
final class ConditionSyntax {
  private static final int MAX_LENGTH = 65_536;
  private static final int MAX_DEPTH = 32;

  private ConditionSyntax() {}

  static Expression parse(String text) {
    if (text.isBlank()) {
      throw new ConditionException(0, "the condition is empty");
    } else if (text.length() > MAX_LENGTH) {
      throw new ConditionException(
          MAX_LENGTH + 1, "a condition may have at most 65,536 characters");
    }
    checkTokens(text);
    CCJSqlParser parser = parserOf(text);
    try {
      Expression parsed = parser.Expression();
      if (parser.getToken(1).kind != CCJSqlParserConstants.EOF) {
        throw unexpected(text, parser.getToken(1));
      }
      return parsed;
    } catch (ParseException e) {
      throw unexpected(text, e.currentToken == null ? parser.getToken(1) : e.currentToken.next);
    }
  }

  /** Returns where the expression begins, or 0 if the parser has not noted that. */
  static int positionOf(Expression expression) {
    return expression.getASTNode() == null
        ? 0
        : expression.getASTNode().jjtGetFirstToken().absoluteBegin;
  }

  /** The parser blames the outermost bracket for a mistake inside, and is slow on deep ones. */
  private static void checkTokens(String text) {
    CCJSqlParser tokens = parserOf(text);
    Deque<Integer> open = new ArrayDeque<>();
    int end = 1;
    int nots = 0;
    try {
      for (Token token = tokens.getNextToken();
          token.kind != CCJSqlParserConstants.EOF;
          token = tokens.getNextToken()) {
        end = token.absoluteEnd;
        nots = token.image.equalsIgnoreCase("not") ? nots + 1 : 0;
        if (token.image.equals("(") || token.image.equals("[")) {
          open.push(token.absoluteBegin);
        } else if (token.image.equals(")") || token.image.equals("]")) {
          open.poll();
        } else if (token.image.equalsIgnoreCase("select") || token.image.equalsIgnoreCase("case")) {
          throw unexpected(text, token);
        }
        if (Math.max(open.size(), nots) > MAX_DEPTH) {
          throw new ConditionException(
              token.absoluteBegin, "brackets and NOT may nest at most 32 deep");
        }
      }
    } catch (TokenMgrException e) {
      String rest = text.substring(Math.min(end - 1, text.length())).stripLeading();
      throw new ConditionException(
          text.length() - rest.length() + 1, "a quote is not closed, or is not one of SQL's");
    }
    if (!open.isEmpty()) {
      throw new ConditionException(open.element(), "this bracket is not closed");
    }
  }

  private static CCJSqlParser parserOf(String text) {
    return new CCJSqlParser(new StringProvider(text)).withAllowComplexParsing(false);
  }

  private static ConditionException unexpected(String text, Token token) {
    return token.kind == CCJSqlParserConstants.EOF
        ? new ConditionException(text.length() + 1, "the condition ends too early")
        : new ConditionException(
            token.absoluteBegin,
            "the condition cannot be read from `%s` on".formatted(token.image));
  }
}
