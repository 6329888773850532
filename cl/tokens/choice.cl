## A group takes a row, and reads again only the blocks whose summaries say that they matter. What it makes of them is
## the operation's `choose`.
<%include file="parts/logits.cl"/>
<%include file="parts/summaries.cl"/>
<%include file="parts/ranks.cl"/>
<%include file="parts/group.cl"/>
<%include file="parts/row.cl"/>
<%include file="parts/cuts.cl"/>
<%include file="parts/kth.cl"/>
<%include file="/ops/${operation.template}.cl"/>

FUNCTION void walk(arrays all, constants c, LOCAL local_memory* shared)
{
    EACH_UNIT(number, all.rows) {
        row r = open_row(all, c, number, shared);
        choose(&r);
    }
}
