-- The methods. Each gives (query, algorithm, score, cost, expected, expected_seconds, datasets),
-- where the lowest cost comes first and `datasets` counts those that the score rests on.

create or replace macro _zoomed(queries_table, given_method, given_k, given_tradeoff) as table
    with zoom as materialized (
        select
            evidence.*,
            nearest.query
        from _evidence(queries_table) as evidence
        inner join _nearest(queries_table, given_k) as nearest using (dataset)
    ),

    zoomed_ar as (
        select
            query,
            algorithm,
            avg(stretched_rank) as score,
            avg(stretched_rank) as cost
        from _stretched_ranks('zoom')
        group by query, algorithm
    ),

    pairs_srr as (select * from _srr_pairs('zoom')),

    pairs_arr as (select * from _arr_pairs('zoom', given_tradeoff)),

    zoomed_ratio as (
        select
            query,
            algorithm,
            avg(ratio) as score,
            -avg(ratio) as cost
        from query_table(case when given_method = 'arr' then 'pairs_arr' else 'pairs_srr' end)
        group by query, algorithm
    ),

    means as (
        select
            query,
            algorithm,
            avg(score) as expected,
            avg(seconds) as expected_seconds,
            count(*) as datasets
        from zoom
        group by query, algorithm
    )

    select *
    from query_table(case when given_method = 'ar' then 'zoomed_ar' else 'zoomed_ratio' end)
    inner join means using (query, algorithm);

-- Each algorithm has a bandwidth of its own, among the datasets with a result for it.
create or replace macro _nwe(queries_table, given_k) as table
    with distances as materialized (select * from _distances(queries_table)),

    candidates as not materialized (
        select
            evidence.*,
            distances.query,
            distances.distance
        from _evidence(queries_table) as evidence
        inner join distances using (dataset)
    ),

    closest as (
        select
            query,
            algorithm,
            -- `min` needs a constant in range; the question refuses any k that this would alter.
            min(distance, least(greatest(given_k::integer, 1), 10000) + 1) as smallest
        from candidates
        group by query, algorithm
    ),

    bandwidths as (
        select
            query,
            closest.algorithm,
            closest.smallest[1] as nearest,
            case when queries.by_time or queries.lower_is_better then 1 else -1 end as direction,
            coalesce(
                queries.bandwidth,
                (closest.smallest[queries.k] + closest.smallest[queries.k + 1]) / 2,
                2 * closest.smallest[-1]
            ) as bandwidth
        from closest
        inner join query_table(queries_table) as queries using (query)
    ),

    -- Every candidate meets the kernel, since a user's own may reach beyond the bandwidth.
    weighted as (
        select
            candidates.*,
            bandwidths.direction,
            candidates.distance = bandwidths.nearest as is_nearest,
            case
                when
                    bandwidths.bandwidth > 0
                    then epanechnikov(candidates.distance, bandwidths.bandwidth)
                else 0
            end
                as weight
        from candidates
        inner join bandwidths using (query, algorithm)
    ),

    -- If all weights vanish, the datasets at the smallest distance count equally.
    reweighted as (
        select
            * exclude (weight),
            case when max(weight) over (partition by query, algorithm) > 0 then weight else 1 end
                as weight
        from weighted
        where weighted.weight > 0 or is_nearest
    )

    select
        query,
        algorithm,
        weighted_avg(value, weight) as estimate,
        estimate * any_value(direction) as cost,
        weighted_avg(score, weight) as expected,
        weighted_avg(seconds, weight) as expected_seconds,
        count(*) filter (where weight > 0) as datasets
    from reweighted
    group by query, algorithm;

-- Means by algorithm with each group withheld in turn: the sums over all, less the group's own.
create or replace macro _held_out_means(cells_table, queries_table) as table
    with groups as (select distinct withheld from query_table(queries_table)),

    sums as (
        select
            case when kin in (select groups.withheld from groups) then kin end as withheld,
            algorithm,
            count(*) as datasets,
            count(quantity) as quantities,
            count(seconds) as timed,
            coalesce(fsum(quantity), 0) as quantity,
            fsum(score) as score,
            coalesce(fsum(seconds), 0) as seconds
        from query_table(cells_table)
        group by withheld, algorithm
    ),

    totals as (
        select
            algorithm,
            fsum(columns(* exclude (withheld, algorithm)))
        from sums
        group by algorithm
    )

    select
        groups.withheld,
        totals.algorithm,
        (totals.datasets - coalesce(own.datasets, 0))::bigint as datasets,
        (totals.quantity - coalesce(own.quantity, 0))
        / nullif(totals.quantities - coalesce(own.quantities, 0), 0) as quantity,
        (totals.score - coalesce(own.score, 0))
        / nullif(totals.datasets - coalesce(own.datasets, 0), 0) as expected,
        (totals.seconds - coalesce(own.seconds, 0))
        / nullif(totals.timed - coalesce(own.timed, 0), 0) as expected_seconds
    from groups
    cross join totals
    left join sums as own on groups.withheld = own.withheld and totals.algorithm = own.algorithm;

create or replace macro _global_rank(queries_table) as table
    with whole as (
        select
            *,
            '' as query
        from _evidence(queries_table)
    ),

    ranked as (
        select
            *,
            stretched_rank as quantity
        from _stretched_ranks('whole')
    )

    select
        queries.query,
        means.algorithm,
        means.quantity as score,
        means.quantity as cost,
        means.expected,
        means.expected_seconds,
        means.datasets
    from query_table(queries_table) as queries
    inner join _held_out_means('ranked', queries_table) as means
        on queries.withheld is not distinct from means.withheld;
