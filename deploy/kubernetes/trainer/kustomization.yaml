# nsnt-trainer: takes Train, imports, aliases and deletes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -trainer
resources:
  - ../server
labels:
  - pairs:
      app.kubernetes.io/component: trainer
    includeSelectors: true
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: nsnt
      spec:
        replicas: 1
        template:
          spec:
            containers:
              - name: nsnt
                env:
                  # These keep the tables that it holds at once within its memory.
                  - {name: NSNT_MAX_CELLS, value: "100000000"}
                  - {name: NSNT_MAX_QUEUED_TRAININGS, value: "2"}
                  - {name: NSNT_MAX_UPLOADS, value: "2"}
                resources:
                  requests: {cpu: "2", memory: 8Gi}
                  limits: {cpu: "4", memory: 8Gi}
