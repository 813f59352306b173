-- AR, SRR and ARR. Each takes the name of a table with a row per query, dataset and algorithm:
-- a dataset's neighbours when suggesting, and a whole study in the views.

-- Mid-ranks among the algorithms present, stretched to the number there are in all.
create or replace macro _stretched_ranks(cells_table) as table
    select
        *,
        count(*) over (by_cost rows between unbounded preceding and unbounded following) as present,
        (rank() over by_cost + count(*) over by_cost) / 2 as mid_rank,
        case
            when algorithms = 1 then 1
            when present > 1 then 1 + (mid_rank - 1) * (algorithms - 1) / (present - 1)
        end as stretched_rank
    from query_table(cells_table)
    window by_cost as (partition by study, metric, query, dataset order by cost);

-- Without the floor, one accuracy near zero would decide a whole study.
create or replace macro _success(its_loss) as greatest(1 - its_loss, 0.05);

-- Every algorithm beside every rival. The cells have two numbers, `x` and `y`, which each side gets
-- as lists over the query's datasets. Sums over datasets are then list functions, which spares
-- grouping every pair on every dataset. An absent result has `absent_x`, and else 0.
create or replace macro _pairs(cells_table, absent_x) as table
    with cells as not materialized (
        select
            study,
            metric,
            query,
            dataset,
            algorithm,
            x,
            y,
            1::double as present
        from query_table(cells_table)
    ),

    datasets as (
        select
            study,
            metric,
            query,
            dataset,
            count(*) as tried
        from cells
        group by study, metric, query, dataset
    ),

    algorithms as (
        select
            study,
            metric,
            query,
            algorithm,
            count(*) over (partition by study, metric, query) as entered
        from cells
        group by study, metric, query, algorithm
    ),

    padded as (
        select * from cells
        union all
        select
            study,
            metric,
            query,
            dataset,
            algorithm,
            absent_x as x,
            0 as y,
            0 as present
        from datasets
        inner join algorithms using (study, metric, query)
        anti join cells using (study, metric, query, dataset, algorithm)
        where datasets.tried < algorithms.entered
    ),

    columns as (
        select
            study,
            metric,
            query,
            algorithm,
            list(struct_pack(x, y, present) order by dataset) as line
        from padded
        group by study, metric, query, algorithm
    ),

    matrices as (
        select
            study,
            metric,
            query,
            list({
                'algorithm': algorithm,
                'xs': list_transform(line, lambda cell: cell.x),
                'ys': list_transform(line, lambda cell: cell.y),
                'present': list_transform(line, lambda cell: cell.present)
            }) as matrix
        from columns
        group by study, metric, query
    ),

    -- A join would copy the lists for every pair, where `unnest` only points at them.
    sides as (
        select
            *,
            unnest(matrix) as own
        from matrices
    ),

    pairs as (
        select
            * exclude (matrix),
            unnest(matrix) as other
        from sides
    )

    select
        study,
        metric,
        query,
        own.algorithm,
        other.algorithm as rival,
        own.xs,
        own.ys,
        own.present,
        other.xs as rival_xs,
        other.ys as rival_ys,
        other.present as rival_present,
        list_dot_product(own.present, other.present)::bigint as datasets
    from pairs
    where own.algorithm <> other.algorithm;

create or replace macro _srr_pairs(cells_table) as table
    with successes as not materialized (
        select
            *,
            _success(loss) as x,
            1 / x as y
        from query_table(cells_table)
    )

    select
        study,
        metric,
        query,
        algorithm,
        rival,
        datasets,
        list_dot_product(xs, rival_ys) / nullif(datasets, 0) as ratio
    from _pairs('successes', 0);

create or replace macro _arr_pairs(cells_table, given_tradeoff) as table
    with timed_successes as not materialized (
        select
            *,
            _success(loss) as x,
            log10(greatest(seconds, 0.001)) / given_tradeoff as y
        from query_table(cells_table)
        where seconds is not null
    )

    select
        study,
        metric,
        query,
        algorithm,
        rival,
        datasets,
        list_avg(list_transform(
            xs, lambda success, i: success / rival_xs[i] / greatest(1 + ys[i] - rival_ys[i], 0.1)
        )) as ratio
    from _pairs('timed_successes', null)
    where datasets > 0;

-- Every study as one query.
create or replace macro _study_cells() as table
    with sizes as (
        select
            study,
            metric,
            count(distinct algorithm) as algorithms
        from result_summary
        group by study, metric
    )

    select
        summary.*,
        sizes.algorithms,
        '' as query,
        _cost(summary.loss, summary.failed) as cost
    from result_summary as summary
    inner join sizes using (study, metric)
    where summary.score is not null;

create or replace macro _rate_cells() as table
    select
        summary.*,
        '' as query
    from result_summary as summary
    inner join metric using (study, metric)
    where metric.kind = 'rate' and summary.score is not null;
