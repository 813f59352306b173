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

    evidence as materialized (select * from _evidence(queries_table)),

    -- Most algorithms find their k + 1 datasets among the nearest few. Only the rest search all.
    few as (
        select
            query,
            unnest(
                min(struct_pack(distance, dataset), 8 * _in_range(given_k) + 8), recursive := true
            ) as neighbour
        from distances
        group by query
    ),

    among_few as materialized (
        select
            few.query,
            evidence.algorithm,
            min(few.distance, _in_range(given_k) + 1) as smallest
        from few
        inner join evidence using (dataset)
        group by few.query, evidence.algorithm
        having count(few.distance) > _in_range(given_k)
    ),

    wanted as (
        select
            query,
            unnest(algorithms) as algorithm
        from query_table(queries_table)
    ),

    searching as (
        select * from wanted
        anti join among_few using (query, algorithm)
    ),

    searched as materialized (
        select
            searching.query,
            algorithm,
            evidence.dataset
        from searching
        inner join evidence using (algorithm)
    ),

    closest as (
        select * from among_few
        union all
        select
            query,
            searched.algorithm,
            min(distances.distance, _in_range(given_k) + 1) as smallest
        from searched
        inner join distances using (query, dataset)
        group by query, searched.algorithm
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

    -- Every dataset meets the kernel, since a user's own may reach beyond the bandwidth. Algorithms
    -- with the same bandwidth share that work.
    kernels as (
        select distinct
            query,
            bandwidth,
            nearest
        from bandwidths
    ),

    weights as materialized (
        select
            kernels.*,
            distances.dataset,
            case
                when kernels.bandwidth > 0 then epanechnikov(distances.distance, kernels.bandwidth)
                else 0
            end as weight
        from kernels
        inner join distances using (query)
        where weight > 0 or distances.distance = kernels.nearest
    ),

    weighted as (
        select
            evidence.*,
            query,
            bandwidths.direction,
            weights.weight
        from bandwidths
        inner join weights using (query, bandwidth, nearest)
        inner join evidence using (dataset, algorithm)
    ),

    -- If all weights vanish, the datasets at the smallest distance count equally.
    reweighted as (
        select
            * exclude (weight),
            case when max(weight) over (partition by query, algorithm) > 0 then weight else 1 end
                as weight
        from weighted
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
