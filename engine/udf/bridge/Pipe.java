package headwater;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.*;
import java.net.URISyntaxException;
import java.nio.file.*;
import java.util.*;

/**
 * The program that Spark's TRANSFORM starts for a user's table function or command. Its arguments are a mode (table, outer or
 * command) and a recipe. Every field of its lines is in Base64, so that no value can pass for a delimiter.
 */
public final class Pipe {
  private static final int ADOPTION_MILLIS = 120_000;
  private static final int BATCH_ROWS = 1024;
  private static final int BATCH_CHARACTERS = 4 << 20;

  /** A line of marks is there only to make Spark start this program. */
  private final Iterator<String> lines =
      new BufferedReader(new InputStreamReader(System.in, UTF_8), 1 << 16).lines().filter(line -> !line.startsWith("!")).iterator();

  private final PrintStream out = new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16));
  private final Child child;

  /** What to pass on with each row of the latest batch, the number of its first row, and which rows have given some. */
  private List<String> carried = List.of("");

  private long first;
  private final BitSet answered = new BitSet();

  private Pipe(Child child) {
    this.child = child;
  }

  public static void main(String[] args) throws Exception {
    ProcessHandle executor = ProcessHandle.current().parent().orElseThrow();
    awaitAdoption();
    try (Child child = new Child(args[1], () -> !executor.isAlive())) {
      Runtime.getRuntime().addShutdownHook(new Thread(child::close));
      Pipe pipe = new Pipe(child);
      if (args[0].equals("command")) {
        pipe.runCommand();
      } else {
        pipe.runFunction(args[0].equals("outer"));
      }
      pipe.out.flush();
    } catch (IllegalStateException failure) {
      // Spark keeps only the last 2 KB.
      String message = failure.getMessage();
      System.err.println("headwater-failure " + encode(message.substring(0, Math.min(message.length(), 450)).getBytes(UTF_8)));
      System.exit(1);
    }
  }

  /** The file by which a task says that it will end a process. */
  static Path receipt(long pid) throws URISyntaxException {
    return Child.jar().resolveSibling("adopted-" + pid);
  }

  /** Names this process to its task, and starts nothing until that has answered. A task that was cancelled meanwhile never does. */
  private static void awaitAdoption() throws Exception {
    long pid = ProcessHandle.current().pid();
    System.out.print(("!" + pid + "\n").repeat(2)); // Spark hands a line on only when it has the next
    System.out.flush();
    for (long deadline = System.currentTimeMillis() + ADOPTION_MILLIS; !Files.deleteIfExists(receipt(pid)); Thread.sleep(10)) {
      if (System.currentTimeMillis() > deadline) {
        System.exit(1);
      }
    }
  }

  private static String encode(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  /** Each line has the columns to carry along, then the arguments. Each line given has those columns, then the results. */
  private void runFunction(boolean outer) throws IOException, InterruptedException {
    child.ask('O', 0, child.opening, this::emit);
    long rows = 0;
    while (lines.hasNext()) {
      if (outer && rows > 0) {
        emitUnanswered();
      }
      carried = new ArrayList<>();
      first = rows;
      StringBuilder batch = new StringBuilder();
      for (; carried.size() < BATCH_ROWS && batch.length() < BATCH_CHARACTERS && lines.hasNext(); rows++) {
        String line = lines.next();
        int tab = line.indexOf('\t');
        carried.add(line.substring(0, tab));
        batch.append(new String(Base64.getDecoder().decode(line.substring(tab + 1)), UTF_8));
      }
      child.ask('R', carried.size(), batch.toString(), this::emit);
      if (out.checkError()) {
        return; // the task wants no more
      }
    }
    child.ask('C', 0, "", this::emit);
    if (outer && rows > 0) {
      emitUnanswered();
    }
  }

  private void emit(String rows) {
    for (String row : Cells.split(rows)) {
      int end = row.indexOf('\0');
      int source = (int) Math.max(0, Long.parseLong(row.substring(0, end)) - first);
      answered.set(source);
      out.print(carried.get(source) + "\t" + encode(row.substring(end + 1).getBytes(UTF_8)) + "\n");
    }
  }

  private void emitUnanswered() {
    for (int row = answered.nextClearBit(0); row < carried.size(); row = answered.nextClearBit(row + 1)) {
      out.print(carried.get(row) + "\t\n");
    }
    answered.clear();
  }

  /** Each line, in and out, is one of the command's without its end. */
  private void runCommand() throws IOException, InterruptedException {
    child.expectProgress();
    Thread feeder = Child.background(this::feed);
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    byte[] chunk = new byte[1 << 16];
    for (int size; (size = child.output.read(chunk)) >= 0; child.expectProgress()) {
      for (int i = 0; i < size; i++) {
        if (chunk[i] != child.opening.charAt(1)) {
          line.write(chunk[i]);
        } else {
          out.print(encode(line.toByteArray()) + "\n");
          line.reset();
        }
      }
      if (out.checkError()) {
        return;
      }
    }
    if (line.size() > 0) {
      out.print(encode(line.toByteArray()) + "\n");
    }
    if (!child.succeeded()) {
      throw child.ended();
    }
    feeder.join();
  }

  /** Goes on reading after the command has stopped, as head does, since Spark would take a closed pipe for a failure. */
  private void feed() {
    try (OutputStream input = child.input) {
      for (; lines.hasNext(); child.expectProgress()) {
        input.write(Base64.getDecoder().decode(lines.next()));
        input.write(child.opening.charAt(0));
      }
    } catch (IOException e) {
      lines.forEachRemaining(line -> {});
    }
  }
}
