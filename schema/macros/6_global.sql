-- The global ranking: least squares for value = dataset effect + algorithm effect.
--
-- Removing the dataset effects leaves L x = b for the algorithm effects x. Here b sums each
-- algorithm's values less their dataset's mean, and L = diag(datasets) - M' diag(weights) M,
-- where a row of M marks the algorithms in one pattern of gaps and its weight is the number of
-- datasets with that pattern over its size. Conjugate gradients solve that for every withheld
-- group at once, and take one step when nothing is missing.

create or replace macro _add_scaled(xs, factor, ys) as
list_transform(list_zip(xs, ys), lambda pair: pair[1] + factor * pair[2]);

create or replace macro _times(matrix, xs) as
list_transform(matrix, lambda line: list_dot_product(line, xs));

create or replace macro _each_times(xs, ys) as
list_transform(list_zip(xs, ys), lambda pair: pair[1] * pair[2]);

create or replace macro _global(queries_table) as table
    with recursive evidence as not materialized (select * from _evidence(queries_table)),

    datasets as materialized (
        select
            dataset,
            kin,
            avg(value) as mean,
            count(*) as size,
            bit_xor(hash(algorithm)) as pattern
        from evidence
        group by dataset, kin
    ),

    centred as (
        select
            evidence.*,
            evidence.value - datasets.mean as quantity
        from evidence
        inner join datasets using (dataset)
    ),

    means as materialized (select * from _held_out_means('centred', queries_table)),

    patterns as materialized (
        select
            pattern,
            min(dataset) as dataset
        from datasets
        group by pattern
    ),

    algorithms as (select distinct means.algorithm from means),

    marks as (
        select
            patterns.pattern,
            algorithms.algorithm,
            (evidence.value is not null)::double as mark
        from patterns
        cross join algorithms
        left join evidence
            on patterns.dataset = evidence.dataset and algorithms.algorithm = evidence.algorithm
    ),

    matrix_rows as (
        select
            pattern,
            list(mark order by algorithm) as line
        from marks
        group by pattern
    ),

    matrix_columns as (
        select
            algorithm,
            list(mark order by pattern) as line
        from marks
        group by algorithm
    ),

    design as materialized (
        select
            (select list(line order by pattern) from matrix_rows) as by_pattern,
            (select list(line order by algorithm) from matrix_columns) as by_algorithm
    ),

    pattern_weights as (
        select
            groups.withheld,
            datasets.pattern,
            coalesce(datasets.kin <> groups.withheld, true) as is_kept,
            datasets.size,
            datasets.mean
        from (select distinct means.withheld from means) as groups
        cross join datasets
    ),

    by_group_and_pattern as (
        select
            withheld,
            pattern,
            count(*) filter (where is_kept) as kept,
            kept / any_value(size) as weight,
            fsum(mean) filter (where is_kept) as sum_of_means,
            max(abs(mean)) as magnitude
        from pattern_weights
        group by withheld, pattern
    ),

    left_sides as (
        select
            withheld,
            list(weight order by pattern) as weights,
            sum(kept) as total,
            fsum(sum_of_means) as sum_of_means,
            -- A residual below this is rounding noise.
            pow(1e-13 * total * max(magnitude), 2) as tolerance
        from by_group_and_pattern
        group by withheld
    ),

    right_sides as (
        select
            withheld,
            list(algorithm order by algorithm) as algorithms,
            list(datasets::double order by algorithm) as counts,
            list(coalesce(quantity, 0) * datasets order by algorithm) as targets
        from means
        group by withheld
    ),

    systems as materialized (
        select
            left_sides.*,
            right_sides.* exclude (withheld),
            coalesce(left_sides.withheld, '') as system
        from left_sides
        inner join right_sides on left_sides.withheld is not distinct from right_sides.withheld
    ),

    descent (system, step, effects, residual, heading) as (
        select
            system,
            0 as step,
            list_transform(targets, lambda x: 0::double) as effects,
            targets as residual,
            targets as heading
        from systems

        union all

        select
            system,
            step + 1,
            _add_scaled(effects, stride, heading),
            next_residual,
            _add_scaled(
                next_residual, list_dot_product(next_residual, next_residual) / error, heading
            )
        from (
            select
                *,
                _add_scaled(_each_times(counts, heading), -1, _times(by_algorithm, shares))
                    as change,
                error / list_dot_product(heading, change) as stride,
                _add_scaled(residual, -stride, change) as next_residual
            from (
                select
                    descent.*,
                    systems.counts,
                    design.by_algorithm,
                    list_dot_product(descent.residual, descent.residual) as error,
                    _each_times(systems.weights, _times(design.by_pattern, descent.heading))
                        as shares
                from descent
                inner join systems on descent.system = systems.system
                cross join design
                where
                    error
                    > systems.tolerance + 1e-24 * list_dot_product(systems.targets, systems.targets)
                    and descent.step < 10 * len(systems.counts)
            ) as unfinished
        ) as stepped
        where isfinite(stride)
    ),

    solutions as (
        select
            system,
            arg_max(effects, step) as effects
        from descent
        group by system
    ),

    fitted as (
        select
            systems.withheld,
            unnest(systems.algorithms) as algorithm,
            unnest(solutions.effects) as effect,
            (
                systems.sum_of_means
                - list_dot_product(systems.weights, _times(design.by_pattern, solutions.effects))
            ) / systems.total as mean_dataset_effect
        from solutions
        inner join systems on solutions.system = systems.system
        cross join design
    )

    select
        queries.query,
        means.algorithm,
        fitted.mean_dataset_effect + fitted.effect as estimate,
        case
            when queries.by_time or queries.lower_is_better then fitted.effect else -fitted.effect
        end as cost,
        case
            when queries.by_time then means.expected
            when queries.kind = 'rate' then least(greatest(estimate, 0), 1)
            when queries.kind = 'time' then greatest(estimate, 0)
            else estimate
        end as expected,
        case when queries.by_time then greatest(estimate, 0) else means.expected_seconds end
            as expected_seconds,
        means.datasets
    from query_table(queries_table) as queries
    inner join means on queries.withheld is not distinct from means.withheld
    inner join fitted
        on
            means.withheld is not distinct from fitted.withheld
            and means.algorithm = fitted.algorithm
    where means.datasets > 0;
