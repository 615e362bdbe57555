{{- $taken := dict }}
{{- range $key, $own := ternary .Values.jobs dict .Values.enabled }}
  {{- $wait := dict "context" $ "chart" $ "key" (print "jobs." $key) "name" (tpl $key $) "own" $own "isJob" true }}
  {{- include "waitfor.applyDefaults" $wait }}
  {{- if $wait.values.enabled }}
    {{- $prefix := print $.Release.Name "-" }}
    {{- $_ := set $wait "rbacName" (print $prefix (trimPrefix $prefix $wait.name)) }}
    {{- with get $taken $wait.rbacName }}
      {{- fail (printf "%s: its name clashes with that of %s" $wait.key .) }}
    {{- end }}
    {{- $_ := set $taken $wait.rbacName $wait.key }}
    {{- include "waitfor.plan" $wait }}
    {{- include "waitfor.jobAccess" $wait }}
    {{- include "waitfor.workload" $wait }}
  {{- end }}
{{- end }}
