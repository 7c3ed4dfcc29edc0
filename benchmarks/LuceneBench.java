// Times Lucene's top k by BM25, or its count: one thread, one segment, no query cache, query parsing included.
//
//     java -cp JARS LuceneBench.java TEXTS INDEX K QUERIES...
//
// TEXTS has a document a line, INDEX is a folder, K is 0 to count, and each file of QUERIES has a query a line. It
// prints microseconds a query for each. JARS are Lucene 10's core, analysis-common and queryparser.

import java.nio.file.*;
import org.apache.lucene.analysis.CharArraySet;
import org.apache.lucene.analysis.en.EnglishAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.*;
import org.apache.lucene.store.FSDirectory;

public class LuceneBench {
    static final long NANOS_PER_SET = 1_500_000_000L;

    public static void main(String[] args) throws Exception {
        int hits = Integer.parseInt(args[2]);
        var analyzer = new EnglishAnalyzer(CharArraySet.EMPTY_SET);
        var directory = FSDirectory.open(Path.of(args[1]));
        var config = new IndexWriterConfig(analyzer).setRAMBufferSizeMB(1000).setOpenMode(IndexWriterConfig.OpenMode.CREATE);
        try (var writer = new IndexWriter(directory, config)) {
            for (var text : Files.readAllLines(Path.of(args[0]))) {
                var document = new Document();
                document.add(new TextField("text", text, Field.Store.YES));
                writer.addDocument(document);
            }
            writer.forceMerge(1);
        }
        var searcher = new IndexSearcher(DirectoryReader.open(directory));
        searcher.setQueryCache(null);
        var parser = new QueryParser("text", analyzer);
        for (int round = 0; round < 2; round++) { // the first round warms the JIT
            for (int file = 3; file < args.length; file++) {
                var queries = Files.readAllLines(Path.of(args[file]));
                long best = Long.MAX_VALUE;
                for (long stop = System.nanoTime() + NANOS_PER_SET; System.nanoTime() < stop; ) {
                    long start = System.nanoTime();
                    for (var query : queries) {
                        if (hits == 0) searcher.count(parser.parse(query));
                        else searcher.search(parser.parse(query), new TopScoreDocCollectorManager(hits, hits));
                    }
                    best = Math.min(best, System.nanoTime() - start);
                }
                if (round == 1) System.out.println(best / 1e3 / queries.size());
            }
        }
    }
}
