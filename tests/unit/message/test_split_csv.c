#include "splitting.h"

static const char *ID[] = {"id"};
/* For a route that names no column, and for one that groups by `id`. */
static const struct split UNNAMED = {.kind = SPLIT_CSV};
static const struct split NAMED = {.kind = SPLIT_CSV, .required = {ID, 1, 1}};

static void assert_both_give(const char *document, const char *records)
{
    assert_records(UNNAMED, document, records);
    assert_records(NAMED, document, records);
}

static void assert_both_refuse(const char *document, const char *cause)
{
    assert_refused(UNNAMED, document, cause);
    assert_refused(NAMED, document, cause);
}

TEST(text_after_a_closing_quote_is_refused_with_its_line)
{
    assert_both_refuse("id\tv\nA\t\"Big\" nut\nB\tbolt\nC\t3\"\n", "closing quote on line 2");
    assert_both_refuse("id,v\nA,\"x\ny\"\nB,\"x\" \nC,\"z\"\n", "closing quote on line 4");
    assert_both_refuse("id,v\nA,\"open\nB,x\nC,\"z\"\n", "on line 4, in the row that starts on line 2");
    assert_both_refuse("id,v\nA,\"x\ny\"\nB,\"open\nC,z\n", "quote on line 4 that is never closed");
}

TEST(misplaced_quote_that_hides_the_header_is_named_as_the_cause)
{
    assert_both_refuse("\"v\",\"id\" \n\"5\",\"a\"\n", "closing quote on line 1");
    assert_refused(NAMED, "Orders\nv;\"id\" \n5;a\n", "closing quote on line 2");
    assert_refused(NAMED, "v,\"id\n5,a\n", "quote on line 1 that is never closed");
    assert_refused(NAMED, "\"v\";\"client\"\n\"5\";\"a\"\n", "no header with the column");
}

TEST(quote_within_a_bare_cell_is_taken_as_typed)
{
    assert_both_give("id,v\nA,3\" x 4\"\nB,\"\"\"x\"\"\"\nC,5\"",
                     "2:{'id':'A','v':'3\\' x 4\\''} 3:{'id':'B','v':'\\'x\\''} 4:{'id':'C','v':'5\\''}");
}

TEST(any_mix_of_line_ends_gives_the_same_records)
{
    const char *documents[] = {"id,v\rA,x\rB,y\r\n", "id,v\rA,x\rB,y\n", "id,v\nA,x\rB,y\r",
                               "id,v\r\nA,x\nB,y"};
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        assert_both_give(documents[i], "2:{'id':'A','v':'x'} 3:{'id':'B','v':'y'}");
}

TEST(header_decides_the_delimiter)
{
    assert_both_give("id;v\nA;1,50\nB;2,50\n", "2:{'id':'A','v':'1,50'} 3:{'id':'B','v':'2,50'}");
    assert_both_give("id;v\n\nA;1,50\n", "3:{'id':'A','v':'1,50'}");
    assert_both_give("\"id\";\"v\"\n\"A\";\"x,y\"\n", "2:{'id':'A','v':'x,y'}");
    assert_refused(UNNAMED, "id;v, net\nA;1,50\n", "set split.delimiter");
    assert_records(NAMED, "id;v, net\nA;1,50\n", "2:{'id':'A','v, net':'1,50'}");
}

TEST(sep_line_is_obeyed)
{
    const char *documents[] = {"sep=;\nid;v,w\nA;1,5\n", "\"sep=;\"\r\nid;v,w\r\nA;1,5",
                               "SEP=;;\nid;v,w\nA;1,5\n", "sep=^\nid^v,w\nA^1,5\n",
                               "sep=\t\nid\tv,w\nA\t1,5\n"};
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        assert_both_give(documents[i], "3:{'id':'A','v,w':'1,5'}");
        assert_records((struct split){SPLIT_CSV, .delimiter = ',', .header_row = 2}, documents[i],
                       "3:{'id':'A','v,w':'1,5'}");
    }
}

TEST(title_is_passed_over_only_for_a_named_column)
{
    assert_refused(UNNAMED, "Stock\nas of 4 May\n\nid,v\nA,1\n", "split.header_row");
    assert_refused(UNNAMED, "Stock, May\n\nid,v\nA,x\n", "split.header_row");
    assert_records(NAMED, "Stock\nas of 4 May\n\nid,v\nA,1\n", "5:{'id':'A','v':'1'}");
    assert_records(NAMED, "Stock, May;;\n;;\nid;v;w\nA;1;x\n", "4:{'id':'A','v':'1','w':'x'}");
}

TEST(only_a_named_column_tells_a_header_from_the_line_just_above)
{
    const char *documents[] = {"# made, by hand\nid,v\nA,x\n", "Stock\nid,v\nA,x\n", "Stock,\nid,v\nA,x\n",
                               "Stock\nid;v\nA;x\n"};
    for (size_t i = 0; i < COUNT_OF(documents); i++) {
        assert_refused(UNNAMED, documents[i], "header in row 1; set split.header_row");
        assert_records(NAMED, documents[i], "3:{'id':'A','v':'x'}");
        assert_records((struct split){SPLIT_CSV, .header_row = 2}, documents[i], "3:{'id':'A','v':'x'}");
    }
}

TEST(parameters_and_data_never_become_the_header)
{
    assert_both_refuse("Id,All\nMonth,May\n\nid,v\nA,x\n", "split.header_row");
    assert_both_refuse("Id,All\nMonth,May\nid,v\nA,1\n", "split.header_row");
    assert_both_refuse("Id,17\n\nid,2026\nA,1\n", "split.header_row");
    assert_both_refuse("A,name,1\nB,id,2\nC,name,3\n", "split.header_row");
    assert_refused(UNNAMED, "A;1,50\nB;2,50\n", "set split.");
    assert_refused(UNNAMED, "A,2026-05-04\nB,2026-05-05\n", "split.header_row");
    assert_refused(UNNAMED, "id,v\n,kg\nA,1\n", "split.header_row");
    assert_refused(UNNAMED, "A,-1\nB,-2\n", "split.header_row");
    assert_refused(UNNAMED, "a,b\n1,2\n\nx,y,z\n1,2,3\n", "split.header_row");
    assert_refused(NAMED, "client,v\nA,1\n", "no header with the column \"id\"");
}

TEST(single_column_with_a_delimiter_in_it_needs_a_setting)
{
    const char *document = "id\nLund, Eva\nRoe, Jim\n";
    assert_refused(UNNAMED, document, "split.delimiter");
    assert_records((struct split){SPLIT_CSV, .delimiter = ';'}, document,
                   "2:{'id':'Lund, Eva'} 3:{'id':'Roe, Jim'}");
    assert_both_give("id\nEva\n\nJim\n7\n", "2:{'id':'Eva'} 4:{'id':'Jim'} 5:{'id':'7'}");
}

TEST(invisible_characters_are_no_part_of_a_name)
{
    assert_both_give("id\u00a0 ,\u200b v, \"w\"\nA,1,\u00a0x\n", "2:{'id':'A','v':'1','w':'\u00a0x'}");
}

TEST(repeated_header_and_drawn_lines_are_no_records)
{
    assert_both_give("id,v\n--,-\nA,1\n\nID, v\n=====\nB,2\n\ufeff\"id\",\"v\"\n-,-\nv,v\n",
                     "3:{'id':'A','v':'1'} 7:{'id':'B','v':'2'} 9:{'id':'-','v':'-'} 10:{'id':'v','v':'v'}");
    assert_both_give(" id | v\n----+---\nA|1\n", "3:{'id':'A','v':'1'}");
    assert_both_give("id\nA\nid\n", "2:{'id':'A'} !3:{'id':'id'}");
    assert_refused(UNNAMED, "id,v\nA,1\nv,id\n2,B\n", "another order from line 3");
}

TEST(footer_is_left_out_only_when_it_is_stated)
{
    assert_both_refuse("id,v\nA,1\nTotal,1\n\n", "totals on line 3; set split.footer_rows");
    assert_both_refuse("id,v,w\nA,1,2\n,Grand total:,2\n", "split.footer_rows");
    assert_both_refuse("id,v\nA,1\nA Total,1\nB,1\n", "totals on line 3");
    assert_both_give("id,v\nTotal Oil,1\n", "2:{'id':'Total Oil','v':'1'}");

    struct split split = {SPLIT_CSV, .knows_footer = true};
    assert_records(split, "id,v\nTotal,1\n", "2:{'id':'Total','v':'1'}");
    split.footer_rows = 1;
    assert_records(split, "id,v\nA,1\n\nTotal,1\n,\n\n", "2:{'id':'A','v':'1'}");
    assert_records(split, "id,v\n", "");
    split.footer_rows = 3;
    assert_refused(split, "id,v\nA,1\nTotal,1\n\nmade by,Eva,today", "split.header_row");
    split.header_row = 1;
    assert_records(split, "id,v\nA,1\nTotal,1\n\nmade by,Eva,today", "2:{'id':'A','v':'1'}");
}

TEST(totals_are_no_record_and_a_record_is_no_footer)
{
    assert_both_refuse("id,v\nA,1\nGesamtergebnis,1\n", "totals on line 3");
    assert_both_refuse("id,v\nA,1\nTotal général,1\nmade on Monday,\n", "totals on line 3");
    assert_both_refuse("id,v\nA,1\nZwischensumme,1\n", "totals on line 3");
    assert_both_refuse("id,v\nA,1\nSous-total,1\n", "totals on line 3");
    assert_both_refuse("id,v\nA,1\nобщий итог,1\n", "totals on line 3");
    assert_both_refuse("id,v\nA,1\n合計,1\n", "totals on line 3");

    struct split split = {SPLIT_CSV, .knows_footer = true, .footer_rows = 1};
    assert_refused(split, "id,v\nA,1\nB,2\n", "record in its footer on line 3");
    assert_refused(split, "id,v\nA,1\n", "record in its footer on line 2");
    assert_refused(split, "id,v\nA,1\nA Total,1\nTotal,1\n", "totals on line 3");
    assert_records(split, "id,v,w\nA,1,2\nTRAILER,1\n", "2:{'id':'A','v':'1','w':'2'}");
    assert_records(split, "id,v\nA,1\n,1\n", "2:{'id':'A','v':'1'}");
    assert_records(split, "id,v\nA,1\n(1 row)\n", "2:{'id':'A','v':'1'}");
}

TEST(text_that_is_no_table_is_no_empty_batch)
{
    assert_both_refuse("id,vA,1B,2", "split.header_row");
    assert_refused((struct split){.kind = SPLIT_CSV}, "<html><body>Bad Gateway</body></html>\n", "web page");
    assert_both_give("id,v", "");
    assert_both_give("id,v2\n", "");
}

TEST(mark_of_a_joined_file_is_no_part_of_a_value)
{
    assert_both_give("\ufeffid,v\nA,1\n\ufeff\"A\",2\ufeff\n",
                     "2:{'id':'A','v':'1'} 3:{'id':'A','v':'2\ufeff'}");
    assert_records((struct split){.kind = SPLIT_LINES}, "a\r\n\ufeffb", "1:a 2:b");
}

TEST(ragged_row_is_marked_even_if_its_last_cell_is_empty)
{
    assert_both_give("v,id,w\nx,A,\nLund, Eva,A,\nx,A\n",
                     "2:{'v':'x','id':'A','w':''} !3:{'v':'Lund','id':' Eva','w':'A'} !4:{'v':'x','id':'A'}");
    assert_both_give("id,v\nA,1,\nB,2,\n", "2:{'id':'A','v':'1'} 3:{'id':'B','v':'2'}");
    assert_both_give("id,v,\nA,1,\nB,2\n", "2:{'id':'A','v':'1'} 3:{'id':'B','v':'2'}");
}

TEST(quote_behind_a_space_is_no_part_of_a_value)
{
    assert_both_give("v, id\nx, A\nx, \"A\"\n", "2:{'v':'x','id':' A'} !3:{'v':'x','id':' \\'A\\''}");
    assert_both_give("v,id,w\n7, \"A\" ,x\n", "!2:{'v':'7','id':' \\'A\\' ','w':'x'}");
    assert_both_give("v,id,w\n7,\t\"A\",x\n", "!2:{'v':'7','id':'\\u0009\\'A\\'','w':'x'}");
    assert_both_give("v,id,w\n7,\u00a0\"A\",x\n", "!2:{'v':'7','id':'\u00a0\\'A\\'','w':'x'}");
}
